"""The filter of the bridge list. Exports, plans and funding pots choose their bridges with it too."""

from typing import Any

import django_filters
import pandas as pd
from django import forms
from django.db.models import QuerySet
from django.http import QueryDict

from assets.codes import code_of, words
from assets.states import region_code
from core.errors import Refused
from inspections.models import CONDITIONS
from inspections.remembering import remembered

LISTED = {
    "agency": "bridge__agency",
    **{name: name for name in ("owner", "district", "county", "material", "design", "status")},
}
YES_NO = [("yes", "Yes"), ("no", "No")]
MAX_SEARCH_WORDS = 10


def choices_in_use(profiles: QuerySet[Any]) -> dict[str, list[tuple[str, str]]]:
    """For each listed filter, the values that these bridges have, with their words."""

    def collect() -> dict[str, list[tuple[str, str]]]:
        in_use = pd.DataFrame(
            profiles.order_by().values_list(*LISTED.values()).distinct(), columns=list(LISTED)
        )
        choices = {
            name: [(code, words(name, code)) for code in in_use[name].unique() if code] for name in LISTED
        }
        return {name: sorted(each, key=lambda choice: choice[1]) for name, each in choices.items()}

    return remembered("choices", profiles, collect)


class BridgeFilter(django_filters.FilterSet):
    q = django_filters.CharFilter(label="Search", method="search", max_length=200)
    condition = django_filters.MultipleChoiceFilter(
        choices=[*CONDITIONS, ("none", "Not rated")], method="in_condition"
    )
    nhs = django_filters.ChoiceFilter(label="NHS", choices=YES_NO, method="on_nhs", empty_label="Any")
    retired = django_filters.ChoiceFilter(
        label="Retired", choices=YES_NO[:1], method="unchanged", empty_label="No"
    )

    def __init__(
        self, data: Any, queryset: QuerySet[Any], among: QuerySet[Any] | None = None, **kwargs: Any
    ) -> None:
        """Its choices are the values of the profiles that it filters, or of those in `among`."""
        super().__init__(data, queryset, **kwargs)
        for name, choices in choices_in_use(queryset if among is None else among).items():
            self.filters[name] = django_filters.MultipleChoiceFilter(
                LISTED[name], label=name.title(), choices=choices, distinct=False
            )
            self.filters[name].parent = self
        for name in "condition", *LISTED:
            self.filters[name].extra["widget"] = forms.CheckboxSelectMultiple

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        retired = self.form.cleaned_data.get("retired") == "yes"
        if not self.is_valid():
            return queryset.none()
        return super().filter_queryset(queryset.filter(year_retired__isnull=not retired))

    @staticmethod
    def search(rows: QuerySet[Any], name: str, text: str) -> QuerySet[Any]:
        # A title says "over" between the road and the crossing, and people copy titles.
        for word in [word for word in text.split() if word != "over"][:MAX_SEARCH_WORDS] or text.split()[:1]:
            rows = rows.filter(words__contains=word.casefold())
        return rows

    @staticmethod
    def in_condition(rows: QuerySet[Any], name: str, classes: list[str]) -> QuerySet[Any]:
        return rows.filter(condition__in=["" if each == "none" else each for each in classes])

    @staticmethod
    def on_nhs(rows: QuerySet[Any], name: str, answer: str) -> QuerySet[Any]:
        return rows.filter(nhs=True) if answer == "yes" else rows.exclude(nhs=True)

    @staticmethod
    def unchanged(rows: QuerySet[Any], name: str, answer: str) -> QuerySet[Any]:
        return rows

    def applied(self) -> list[str]:
        """The filters in force, in words."""
        found = []
        for name, value in self.form.cleaned_data.items() if self.is_valid() else []:
            field = self.form.fields[name]
            if value:
                labels = dict(getattr(field, "choices", []))
                values = value if isinstance(value, list) else [value]
                found.append(f"{field.label}: {', '.join(str(labels.get(each, each)) for each in values)}")
        return found

    def query(self) -> str:
        """The filters in force, as a query string."""
        query = QueryDict(mutable=True)
        for name in self.filters:
            query.setlist(name, [value for value in self.data.getlist(name) if value] if self.data else [])
        return query.urlencode()


def filtered(query: str, profiles: QuerySet[Any], among: QuerySet[Any] | None = None) -> BridgeFilter:
    """The filter of a query string such as 'nhs=yes&owner=01'. Raises Refused if it is not one."""
    data = QueryDict(mutable=True)
    for name, values in QueryDict(query).lists():
        data.setlist(name.lower(), [_usual_spelling(name.lower(), value) for value in values])
    found = BridgeFilter(data, profiles, among)
    if unknown := [name for name in data if name not in found.filters]:
        raise Refused(f"There is no filter named {unknown[0]}. There are: {', '.join(found.filters)}.")
    if empty := [name for name in data if not all(data.getlist(name))]:
        raise Refused(f"The filter {empty[0]} has no value. Write it as {empty[0]}=VALUE.")
    if not found.is_valid():
        name = next(iter(found.errors))
        raise Refused(f"No bridge has {name} {', '.join(data.getlist(name))}.")
    return found


def _usual_spelling(name: str, value: str) -> str:
    if name in ("owner", "material", "design", "status"):
        return code_of(name, value)
    return (
        region_code(value) if name == "agency" else value.lower() if name in ("nhs", "condition") else value
    )
