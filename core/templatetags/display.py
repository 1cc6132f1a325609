"""Filters and tags that every template has."""

import calendar
from collections.abc import Iterator
from typing import TYPE_CHECKING

from django import template
from django.contrib.auth.models import User
from django.core.paginator import Page
from django.forms import BoundField
from django.urls import reverse
from django.utils.html import format_html, format_html_join, json_script

from core import units
from core.glossary import TERMS
from core.web.charts import Figure
from core.web.routes import permissions_of

if TYPE_CHECKING:
    from django_tables2 import Table  # Loading it would delay every command.

register = template.Library()
UNKNOWN = "–"


@register.filter
def number(value: float | None, decimals: int = 0) -> str:
    return UNKNOWN if value is None else f"{value:,.{decimals}f}"


@register.filter
def rating(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:g}"


@register.filter
def percent(value: float | None, decimals: int = 1) -> str:
    """Show a value that is already out of 100."""
    return UNKNOWN if value is None else f"{value:.{decimals}f}%"


@register.filter
def signed(value: float) -> str:
    """Show a change in a probability, in percentage points."""
    return f"{100 * value:+.0f}".replace("-", "−")


@register.filter
def chance(value: float | None) -> str:
    """Show a probability. A forecast is never certain, so neither end is shown."""
    if value is None:
        return UNKNOWN
    return "<1%" if value < 0.005 else ">99%" if value >= 0.995 else f"{value:.0%}"


@register.filter
def compact(value: float) -> str:
    """12,345,678 is 12.3M."""
    for size, suffix in (1e9, "B"), (1e6, "M"), (1e3, "K"):
        if abs(value) >= 0.9995 * size:
            return f"{value / size:.3g}{suffix}"
    return f"{value:.0f}"


@register.filter
def money(value: float) -> str:
    return f"{'−' if value <= -0.5 else ''}{units.currency()}{compact(abs(value))}"


register.filter(units.amount)
register.filter(units.unit_cost)


@register.filter
def area(m2: float) -> str:
    """Show a large deck area in the agency's unit: 12.3M sq ft."""
    unit = units.unit("m²")
    return f"{compact(m2 / unit.size)} {unit.symbol}"


@register.simple_tag
def unit(metric: str) -> str:
    """The symbol of the agency's unit for what is stored in `metric`."""
    return units.unit(metric).symbol


@register.filter
def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    return f"{max(seconds, 1):.0f} s" if seconds < 100 else f"{seconds / 60:.0f} min"


@register.filter
def period(date: str) -> str:
    """'2021-03' is 'Mar 2021': a date is shown as precisely as it is known."""
    year, month, day = [*date.split("-"), "", ""][:3]
    return (
        " ".join(filter(None, [day.lstrip("0"), month and calendar.month_abbr[int(month)], year])) or UNKNOWN
    )


@register.simple_tag
def condition(name: str, value: float | None = None) -> str:
    """A class in words as well as color, with the rating if there is one."""
    label = f"{name.title()} {'' if value is None else rating(value)}".strip() or "Not rated"
    return format_html('<span class="condition condition-{}">{}</span>', name or "none", label)


@register.simple_tag
def term(name: str, words: str = "") -> str:
    """A term of the glossary, which shows its explanation when it is pointed at or focused."""
    return format_html(
        '<button type="button" class="term" data-bs-content="{}">{}</button>', TERMS[name], words or name
    )


@register.simple_tag
def chart(figure: Figure, label: str, when: str = "") -> str:
    """A Plotly figure, which charts.js draws. `when` names the switch positions in which it shows."""
    return format_html(
        '<figure class="chart" role="img" aria-label="{}" data-when="{}">{}</figure>',
        label,
        when,
        json_script(figure),
    )


@register.filter
def page_range(page: Page) -> Iterator[int | str]:
    return page.paginator.get_elided_page_range(page.number, on_each_side=1, on_ends=1)


@register.filter
def checkboxes(field: BoundField) -> str:
    """The choices of a bound field. Django's widget takes a template for each of perhaps a thousand."""
    chosen = field.value() or []
    rows = (
        (field.html_name, code, " checked" * (code in chosen), words)
        for code, words in getattr(field.field, "choices", [])
    )
    return format_html_join("", '<label><input type="checkbox" name="{}" value="{}"{}>{}</label>', rows)


@register.filter
def body_rows(table: "Table") -> str:
    """The rows of a table's page. A template takes twice as long over their hundreds of cells."""
    attributes = [column.attrs["td"].as_html() for column in table.columns]
    rows = (
        format_html_join("", "<td {}>{}</td>", zip(attributes, row, strict=True))
        for row in table.paginated_rows
    )
    return format_html_join("\n", "<tr>{}</tr>", zip(rows))


@register.filter
def may_open(user: User, view: str) -> bool:
    return permissions_of(view)[0].met_by(user)


@register.filter
def may_post(user: User, view: str) -> bool:
    return permissions_of(view)[1].met_by(user)


@register.inclusion_tag("core/button.html", takes_context=True)
def button(
    context: template.Context,
    label: str,
    view: str,
    *args: int | str,
    style: str = "plain",
    confirm: str = "",
) -> dict[str, str | bool | None]:
    """A button that posts to a view, if the user may."""
    url = reverse(view, args=args)
    return {
        "csrf_token": context.get("csrf_token"),
        "allowed": may_post(context["user"], view),
        "label": label,
        "url": url,
        "style": style,
        "confirm": confirm,
    }
