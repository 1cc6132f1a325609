"""Which bridges a limited user sees: those whose latest facts lie within the limit."""

from typing import Any

from django.db.models import QuerySet

from assets.models import Bridge, RatingScale
from core import access
from inspections.models import Profile

FIELDS = {"agency": "bridge__agency", "owner": "owner", "district": "district"}


def _profiles(rows: QuerySet[Any], user: Any) -> QuerySet[Any]:
    return rows.filter(**{f"{FIELDS[name]}__in": values for name, values in access.limit_of(user).items()})


def register() -> None:
    access.share(RatingScale)
    access.limit(Profile, _profiles)
    access.limit(
        Bridge, lambda rows, user: rows.filter(pk__in=access.visible(Profile, user).values("bridge"))
    )
