"""Finding the records that an address names."""

from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from assets.models import Bridge
from core.access import visible
from core.views import keys


def find(request: HttpRequest, model: Any, pk: int, **conditions: Any) -> Any:
    return get_object_or_404(visible(model, request.user), pk=pk, **conditions)


def asked_for(request: HttpRequest, name: str = "bridge", model: Any = Bridge, **conditions: Any) -> Any:
    """The record whose key is in the query, if one is."""
    return next((find(request, model, pk, **conditions) for pk in keys(request.GET, name)), None)
