"""Choosing any item as a filter or a column of the bridge list."""

from collections import Counter

from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse

from assets.items.catalogue import SECTIONS, SNBI, Item, find_item
from core.errors import Refused
from core.web.requests import UserRequest
from exchange.worklist import counts_by_value
from inspections.filters import BridgeFilter
from inspections.items.columns import chosen_items
from inspections.items.filters import OPERATORS, ORDERINGS, STATES, ItemFilter
from inspections.models import BridgeSummary

OWN_PARAMETERS = ("choose", "test", "value", "code", "add", "drop_item", "drop_column")
"""The rest of the query belongs to the page that is being filtered, and goes back to it."""


def page(request: UserRequest) -> HttpResponse:
    """`?choose=` names the item. With `?fill=`, the filter is for that fill, and not for the list."""
    query, item, error = request.GET.copy(), find_item(request.GET.get("choose", "")), ""
    for name in OWN_PARAMETERS:
        query.pop(name, None)
    destination = reverse("fill-item" if "fill" in query else "bridges")
    try:
        if (changed := _changed(request.GET, query.copy(), item)) is not None:
            return redirect(f"{destination}?{changed.urlencode()}")
    except Refused as refusal:
        error = str(refusal)
    found = BridgeFilter(query, BridgeSummary.objects.visible_to(request.user))
    tests = found.form.cleaned_data["item"] if found.is_valid() else []
    context = {
        "item": item,
        "error": error,
        "sections": SECTIONS,
        "kept": [(name, value) for name, values in query.lists() for value in values],
        "back": f"{destination}?{query.urlencode()}",
        "tests": tests,
        "columns": chosen_items(query.getlist("column")),
        "operators": item and _operators(item),
        "codes": item and _codes(item, found),
    }
    return render(request, "portal/choose_item.html", context)


def _changed(given: QueryDict, query: QueryDict, item: Item | None) -> QueryDict | None:
    """Return the query with the filter or column that was added or dropped, or None if none was."""
    if "drop_item" in given:
        kept = [text for text in query.getlist("item") if str(ItemFilter.parse(text)) != given["drop_item"]]
        query.setlist("item", kept)
    elif "drop_column" in given:
        query.setlist("column", [name for name in query.getlist("column") if name != given["drop_column"]])
    elif item and "add" in given:
        if given["add"] == "filter":
            query.appendlist("item", str(_test(given, item)))
        if "fill" not in query:
            query.setlist(
                "column", [each.code for each in chosen_items([*query.getlist("column"), item.code])]
            )
    else:
        return None
    return query


def _test(given: QueryDict, item: Item) -> ItemFilter:
    operator, value = given.get("test", ""), ",".join(given.getlist("code")) or given.get("value", "").strip()
    if operator not in _operators(item):
        raise Refused("Choose a test.")
    if operator in STATES:
        return ItemFilter(item.code, operator)
    if not value:
        raise Refused("Give a value to compare with.")
    if operator in ORDERINGS and item.codes and "," in value:
        raise Refused("Select only one value to compare with.")
    return ItemFilter.parse(str(ItemFilter(item.code, operator, value)))


def _operators(item: Item) -> dict[str, str]:
    """Return the tests that make sense for an item."""
    names = ["=", "!="]
    if item.type == "text":
        names.insert(0, "~")
    elif item.type == "date" or (item.is_numeric and not item.codes) or "9" in item.codes:
        names += ORDERINGS
    names.append("blank")
    if item.code in SNBI and item.need not in ("optional", "calculated"):
        names.append("missing")
    if any(map(item.is_temporary, item.codes)):
        names.append("temporary")
    return {name: OPERATORS[name] for name in names}


def _codes(item: Item, found: BridgeFilter) -> list[tuple[str, str, int]]:
    """Return each code that the filter's bridges have, with its words and how often, the commonest first."""
    if not item.codes:
        return []
    counts = Counter[str]()
    keys = list(found.qs.values_list("bridge", flat=True))
    for value, count in counts_by_value(item.code, keys, found.agencies()).items():
        counts.update(dict.fromkeys(map(str, item.parts(value)), count))
    return [(code, item.in_words(code), count) for code, count in counts.most_common()]
