"""What a user may see."""

from typing import Any

from django.db.models import Model

from core.models.revision import RevisedQuerySet


def visible(model: type[Model], user: Any) -> Any:
    """The rows that `user` may see, as the model's own QuerySet. Every query for a user starts here."""
    rows = model._default_manager.all()
    if not user.is_active:
        return rows.none()
    return rows.live() if isinstance(rows, RevisedQuerySet) else rows
