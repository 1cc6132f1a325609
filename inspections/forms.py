from datetime import date
from typing import Any

from django import forms

from assets.facts import MAX_ID
from assets.models import RatingScale
from inspections.formats.table import EARLIEST_INSPECTION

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
