"""The models whose rows people have attached to a bridge. Higher apps add their own.

Such rows follow their bridge when it is merged, and keep it in being when its import is undone.
"""

from django.db.models import Model

from inspections.models import Work

MODELS: list[type[Model]] = [Work]


def register(*models: type[Model]) -> None:
    """Each needs a foreign key named `bridge`."""
    MODELS.extend(models)
