"""What a user may see."""

from typing import Any

from django.db.models import Model, QuerySet

from core.models.revision import RevisedQuerySet


def visible(model: type[Model], user: Any) -> QuerySet[Any]:
    """The rows of `model` that `user` may see. Every query made for a user starts here."""
    rows = model._default_manager.all()
    if not user.is_active:
        return rows.none()
    return rows.live() if isinstance(rows, RevisedQuerySet) else rows
