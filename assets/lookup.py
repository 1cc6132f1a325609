"""Finding a bridge by the number that a person types."""

from typing import Any

from django.db.models import QuerySet

from assets.models import Bridge
from assets.states import region_code
from core.errors import Refused


def by_number(bridges: QuerySet[Any], number: str, agency: str = "") -> Bridge:
    found = bridges.filter(number=number.strip())
    if agency:
        found = found.filter(agency__iexact=region_code(agency))
    if len(found := found[:2]) != 1:
        raise Refused("Several agencies use that number." if found else "There is no such bridge.")
    return found[0]
