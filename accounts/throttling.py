"""Limits on guessing passwords, and on asking for mail."""

import unicodedata
from datetime import timedelta
from typing import Any

from axes.models import AccessAttempt
from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Sum
from django.http import HttpRequest
from django.utils import timezone

from accounts.models import ResetMail

RESETS_AN_HOUR = 3


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def name_tried(request: HttpRequest, credentials: dict[str, Any] | None = None) -> str:
    """The name under which django-axes counts a failure, the same however it is spelled."""
    return folded((credentials or request.POST).get("username") or "")


def locked_names() -> set[str]:
    recent = AccessAttempt.objects.filter(attempt_time__gte=timezone.now() - settings.AXES_COOLOFF_TIME)
    counted = recent.values("username").annotate(failures=Sum("failures_since_start"))
    return {str(row["username"]) for row in counted.filter(failures__gte=settings.AXES_FAILURE_LIMIT)}


def forget_failures(user: User) -> bool:
    """Whether there were any."""
    return bool(AccessAttempt.objects.filter(username=folded(user.username)).delete()[0])


@transaction.atomic
def take_reset(user: User) -> bool:
    """Whether one more link may be mailed to the user. If so, it is counted."""
    ResetMail.objects.filter(sent_at__lt=timezone.now() - timedelta(hours=1)).delete()
    if ResetMail.objects.filter(user=user).count() >= RESETS_AN_HOUR:
        return False
    ResetMail.objects.create(user=user)
    return True
