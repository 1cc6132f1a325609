"""Which bridges a limited user sees: those whose latest facts lie within the limit."""

from typing import Any

from django.db.models import QuerySet

from assets.codes import words
from assets.models import Bridge, RatingScale
from core import access
from core.models import Change
from inspections.models import Profile, SavedFilter

FIELDS = {"agency": "bridge__agency", "owner": "owner", "district": "district"}


def within(profiles: QuerySet[Any], limit: access.Limit) -> QuerySet[Any]:
    return profiles.filter(**{f"{FIELDS[name]}__in": values for name, values in limit.items()})


def in_words(limit: access.Limit) -> list[str]:
    """As the bridge filter words its own."""
    return [
        f"{name.title()}: {', '.join(words(name, code) for code in limit[name])}"
        for name in FIELDS
        if name in limit
    ]


def _keys(user: Any) -> QuerySet[Any]:
    return access.visible(Profile, user).values("bridge")


def register() -> None:
    access.share(RatingScale, SavedFilter)
    access.limit(Profile, lambda rows, user: within(rows, access.limit_of(user)))
    access.limit(Bridge, lambda rows, user: rows.filter(pk__in=_keys(user)))
    access.limit(Change, lambda rows, user: rows.filter(bridge__in=_keys(user)))
