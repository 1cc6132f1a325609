import re
from datetime import date
from difflib import get_close_matches
from typing import Any

from django import forms

from assets.facts import MAX_ID
from assets.models import RatingScale
from core.tables.reading import key
from inspections.formats.table import EARLIEST_INSPECTION
from inspections.importing.mapping import LABELS, TARGETS
from inspections.models import ColumnMapping

DATE_ORDERS = [("mdy", "Month, day, year"), ("dmy", "Day, month, year")]


class ImportOptions(forms.Form):
    agency = forms.CharField(required=False, max_length=MAX_ID, help_text="For rows that name none.")
    year = forms.IntegerField(
        label="Year of the file",
        required=False,
        min_value=EARLIEST_INSPECTION,
        help_text="Told from the inspection dates if left empty.",
    )
    scale = forms.ChoiceField(label="Rating scale", required=False, help_text="For an inspections table.")
    date_order = forms.ChoiceField(
        required=False,
        choices=[("", "As the dates show"), *DATE_ORDERS],
        help_text="For dates like 03/05/2021.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        scales = list(RatingScale.objects.values_list("name", "title"))
        field: Any = self.fields["scale"]
        field.choices = [("", "NBI, unless the table says"), *scales]
        names = ", ".join(name for name, _ in scales)
        field.error_messages["invalid_choice"] = f"There is no scale named “%(value)s”. There are: {names}."

    def clean_year(self) -> int | None:
        year = self.cleaned_data["year"]
        if year and year > date.today().year + 1:
            raise forms.ValidationError(f"{year} is in the future.")
        return year


class SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = SeveralFiles

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        return [super(FilesField, self).clean(file, initial) for file in data or [None]]


class UploadForm(ImportOptions):
    uploads = FilesField(label="Files", help_text="One or several files, up to 1 GB in all.")


class MappingForm(ImportOptions):
    """What each column of a table means. Its fields are named column0, column1…"""

    name = forms.CharField(
        label="Save the mapping as",
        max_length=100,
        help_text="Every later table with these columns will use it.",
    )

    def __init__(self, data: Any, table: dict[str, Any], **kwargs: Any) -> None:
        super().__init__(data, **kwargs)
        self.table, choices = table, [(group, list(each.items())) for group, each in TARGETS.items()]
        saved = list(ColumnMapping.objects.order_by("pk"))
        earlier = {written: target for each in saved for written, target in each.columns.items()}
        written = {key(column["title"]) for column in table["columns"]}
        self.same = next((each for each in saved if each.columns.keys() == written), None)
        self.initial["name"] = self.same.name if self.same else table["name"][:100]
        taken = {column["target"] for column in table["columns"]}
        for index, column in enumerate(table["columns"]):
            guess = earlier.get(key(column["title"])) or _likeliest(column["title"], column["samples"])
            target = column["target"] or (guess if guess not in taken and "problem" in table else "")
            taken.add(target)
            self.fields[f"column{index}"] = forms.ChoiceField(
                label=column["title"],
                required=False,
                initial=target,
                choices=[("", "Keep as a custom field"), *choices],
            )

    def rows(self) -> list[tuple[forms.BoundField, list[str]]]:
        return [(self[f"column{index}"], each["samples"]) for index, each in enumerate(self.table["columns"])]

    def clean_name(self) -> str:
        name = self.cleaned_data["name"]
        if ColumnMapping.objects.filter(name=name).exclude(pk=self.same.pk if self.same else 0).exists():
            raise forms.ValidationError("A mapping of other columns has that name.")
        return name

    def clean(self) -> None:
        chosen = [self.cleaned_data.get(field.name) for field, _ in self.rows()]
        for (field, _), target in zip(self.rows(), chosen, strict=True):
            if target and chosen.count(target) > 1:
                self.add_error(field.name, "Another column has this meaning too.")
        if "bridge_id" not in chosen:
            raise forms.ValidationError("Choose the column that holds the bridge number.")

    def save(self) -> ColumnMapping:
        """A custom field keeps its key, unless that would be taken for one of Spankeep's columns."""
        columns = {}
        for field, _ in self.rows():
            written = key(str(field.label))
            columns[written] = self.cleaned_data[field.name] or (
                f"own_{written}" if written in LABELS else written
            )
        if self.same:
            self.same.delete()  # The newest mapping is tried first.
        return ColumnMapping.objects.create(name=self.cleaned_data["name"], columns=columns)


def _likeliest(title: str, samples: list[str]) -> str:
    """A first guess, for the user to confirm."""
    names = {key(words): name for name, words in LABELS.items()} | {name: name for name in LABELS}
    dated = samples and all(re.fullmatch(r"\d+([-./])\d+\1\d+", each) for each in samples)
    return next(
        (names[each] for each in get_close_matches(key(title), names, 1, 0.72)), "date" if dated else ""
    )
