"""What sortable tables share."""

from typing import Any

import django_tables2 as tables
from django.core.paginator import Paginator
from django.db.models import F, QuerySet
from django.http import HttpRequest

from core.views import PAGE_SIZE

FIGURE = {"cell": {"class": "figure-cell"}}


class Column(tables.Column):
    """Sorts unknown values last either way, and ties in a fixed order so that paging repeats no row."""

    def order(self, queryset: QuerySet[Any], is_descending: bool) -> tuple[QuerySet[Any], bool]:
        fields = [F(str(name)) for name in self.order_by or [self.accessor]]
        terms = [
            field.desc(nulls_last=True) if is_descending else field.asc(nulls_last=True) for field in fields
        ]
        return queryset.order_by(*terms, "pk"), True


def configured(request: HttpRequest, table: tables.Table, count: int | None = None) -> tables.Table:
    """Sorted and paged as the address says, but never with more rows a page. `count` saves counting them."""
    if sort := request.GET.get("sort"):
        table.order_by = [sort]
    table.paginator = Paginator(table.rows, PAGE_SIZE)
    if count is not None:
        table.paginator.count = count
    table.page = table.paginator.get_page(request.GET.get("page"))
    # Sorting bare keys and then fetching a page of rows is several times as fast as sorting whole rows.
    shown = table.page.object_list
    shown.data = table.data.data.filter(pk__in=list(shown.data.values_list("pk", flat=True)))
    return table
