"""Inspections that are due and overdue."""

from collections.abc import Iterator
from datetime import date
from itertools import islice
from typing import Any

import pandas as pd
from django.core.paginator import Paginator
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import render

from assets.models import is_simulated
from core.access import visible
from core.downloads import download
from core.views import PAGE_SIZE
from fieldwork import due
from inspections.filters import LISTED, BridgeFilter
from inspections.models import Profile

EXPORTED = {
    "bridge__number": "bridge_id",
    "bridge__agency": "agency",
    "title": "name",
    "district": "district",
    "condition": "condition",
    "last_routine": "last_routine_inspection",
    "months": "interval_months",
    "due_from": "due_from",
    "due_by": "due_by",
}
ROWS_AT_ONCE = 50_000


def _listing(request: HttpRequest) -> tuple[BridgeFilter, str, Any]:
    found = BridgeFilter(request.GET, visible(Profile, request.user))
    show = name if (name := request.GET.get("show", "")) in due.GROUPS else "overdue"
    rows = due.with_due(found.qs).filter(due.conditions(date.today())[show])
    return found, show, rows.order_by("due_by", "bridge__number", "pk")


def page(request: HttpRequest) -> HttpResponse:
    found, show, rows = _listing(request)
    counts = due.counts(request.user, found.qs)
    paginator = Paginator(rows.select_related("bridge"), PAGE_SIZE)
    paginator.count = counts[show]
    shown = paginator.get_page(request.GET.get("page"))
    menus = [found.form[name] for name in ("condition", *LISTED)]
    context = {
        "filter": found,
        "menus": [menu for menu in menus if len(list(menu.field.choices)) > 1],
        "tabs": [(name, label, counts[name]) for name, label in due.GROUPS.items()],
        "show": show,
        "page": shown,
        "rows": [(row, due.standing(row, date.today())) for row in shown],
    }
    return render(request, "fieldwork/due.html", context)


def export(request: HttpRequest) -> FileResponse:
    _, show, rows = _listing(request)
    return download(request, f"inspections-{show}", _parts(rows))


def _parts(rows: Any) -> Iterator[pd.DataFrame]:
    values, simulated = rows.values_list(*EXPORTED).iterator(), is_simulated()
    while True:
        part = pd.DataFrame(list(islice(values, ROWS_AT_ONCE)), columns=list(EXPORTED.values()))
        for name in "due_from", "due_by":
            days = {count: due.as_date(int(count)).isoformat() for count in part[name].dropna().unique()}
            part[name] = part[name].map(days)
        yield part.assign(simulated="yes") if simulated else part
        if len(part) < ROWS_AT_ONCE:
            return
