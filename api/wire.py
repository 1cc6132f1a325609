"""What every request and response has in common: JSON, pages and errors."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from django.core.exceptions import SuspiciousOperation
from django.http import Http404
from rest_framework import exceptions
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.pagination import PageNumberPagination
from rest_framework.parsers import BaseParser
from rest_framework.response import Response

from assets.models import is_simulated
from core.errors import Conflict, Refused

MAX_JSON_BYTES = 1024**2
MAX_DEPTH = 10
MAX_PAGE_SIZE = 1000
MAX_FAULTS_TOLD = 10
UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class StrictJSONParser(BaseParser):
    """Passes on only what is safe to store and to quote back."""

    media_type = "application/json"

    def parse(self, stream: Any, media_type: Any = None, parser_context: Any = None) -> dict[str, Any]:
        raw = stream.read(MAX_JSON_BYTES + 1)
        if len(raw) > MAX_JSON_BYTES:
            raise exceptions.ParseError("The body is larger than the limit of 1 MB.")
        try:
            data = json.loads(raw)
            _check(data, MAX_DEPTH)
        except RecursionError as error:
            raise exceptions.ParseError(
                f"The body is nested past the limit of {MAX_DEPTH} levels."
            ) from error
        except ValueError as error:
            raise exceptions.ParseError(f"The body is not usable JSON: {error}.") from error
        if not isinstance(data, dict):
            raise exceptions.ParseError("The body must be a JSON object.")
        return data


def _check(value: Any, room: int) -> None:
    if isinstance(value, dict | list):
        if not room:
            raise RecursionError
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            _check(part, room - 1)
    elif isinstance(value, str) and UNSTORABLE.search(value):
        raise ValueError("it holds a NUL character or half of a surrogate pair")
    elif isinstance(value, float) and not math.isfinite(value):
        raise ValueError("it holds a number that is not finite")


class FirstRenderer(DefaultContentNegotiation):
    """Each address has one kind of answer, whatever the client says it accepts."""

    def select_renderer(self, request: Any, renderers: list[Any], format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class Pages(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    page_size_query_description = f"Rows a page: {page_size} unless stated, and at most {MAX_PAGE_SIZE}."
    max_page_size = MAX_PAGE_SIZE

    def get_paginated_response(self, data: Any) -> Response:
        response = super().get_paginated_response(data)
        response.data = {"simulated": is_simulated(), **response.data}
        return response

    def get_paginated_response_schema(self, schema: Any) -> dict[str, Any]:
        found = super().get_paginated_response_schema(schema)
        found["properties"]["simulated"] = {"type": "boolean"}
        return found


def error_response(error: Exception, context: dict[str, Any]) -> Response | None:
    """Always a sentence in `detail`. Faults in the input are also under `fields`."""
    from rest_framework.views import exception_handler  # That module imports this one, through the settings.

    if isinstance(error, Refused):
        return Response({"detail": str(error)}, 409 if isinstance(error, Conflict) else 400)
    if isinstance(error, SuspiciousOperation):
        return Response({"detail": "The request is too large, or has too many parts."}, 400)
    if isinstance(error, exceptions.ValidationError):
        fields = dict(_faults(error.detail, ""))
        told = [f"{name}: {cause}" if name else cause for name, cause in fields.items()][:MAX_FAULTS_TOLD]
        return Response({"detail": " ".join(told), "fields": fields}, 400)
    if isinstance(error, Http404):
        error = exceptions.NotFound("There is no such record, or it is outside your limit.")
    return exception_handler(error, context)


def _faults(detail: Any, path: str) -> Iterator[tuple[str, str]]:
    """Paths are like elements.0.cs1."""
    if isinstance(detail, list) and detail and all(isinstance(each, str) for each in detail):
        detail = " ".join(detail)
    if isinstance(detail, str):
        yield path, detail
        return
    for name, part in detail.items() if isinstance(detail, dict) else enumerate(detail):
        whole = name in ("non_field_errors", "__all__")
        yield from _faults(part, path if whole else f"{path}.{name}".lstrip("."))
