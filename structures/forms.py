from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import get_origin

from django import forms
from django.contrib.auth.models import User
from django.db.models import Q
from django.http import QueryDict
from django.utils.datastructures import MultiValueDict
from django.utils.html import escape
from pydantic import ValidationError
from pydantic.fields import FieldInfo

from assets.lookup import by_number
from assets.models import Bridge
from core import preferences
from core.errors import Refused
from core.spreadsheets import values as cells
from structures.engine import documents
from structures.engine.documents import Document, Options
from structures.engine.kinds import GIRDERS
from structures.methods import Method
from structures.models import MAX_NAME, Measurement, MeasurementQuerySet, Structure

LONG_TEXT = 2000
SHOWN_LAST = ("solver", "seed")
CHOICE_LABELS = {"fem": "Finite elements", "pso-bp": "PSO-BP network", "bp": "Plain BP network"}
FIELD_CLASSES = {bool: forms.BooleanField, int: forms.IntegerField, float: forms.FloatField}
KINDS = [("", "Tell from the file"), *Measurement._meta.get_field("kind").choices]  # type: ignore[misc]


@contextmanager
def show_refusal(form: forms.Form, field: str | None = None) -> Iterator[None]:
    """Turn a refusal raised in the block into an error on the form."""
    try:
        yield
    except Refused as refusal:
        form.add_error(field, str(refusal))


class BridgeForm(forms.Form):
    """Asks for one of the user's bridges by number. `cleaned_data["bridge"]` is that bridge, or None."""

    bridge_number = forms.CharField(
        max_length=100, required=False, help_text="The bridge to keep it with, if any."
    )
    agency = forms.CharField(max_length=100, required=False, help_text="If several use that number.")

    def __init__(self, data: QueryDict | None, user: User, bridge: Bridge | None = None) -> None:
        super().__init__(
            data, initial={"bridge_number": bridge.number, "agency": bridge.agency} if bridge else {}
        )
        self.user, self.current = user, bridge

    def clean(self) -> Document:
        values, current = self.cleaned_data, self.current
        number, agency = values.get("bridge_number", ""), values.get("agency", "")
        with show_refusal(self, "bridge_number"):
            if current and (number, agency) == (current.number, current.agency):
                values["bridge"] = current
            else:
                values["bridge"] = (
                    by_number(Bridge.objects.visible_to(self.user), number, agency) if number else None
                )
        return values


class StructureForm(BridgeForm):
    name = forms.CharField(max_length=MAX_NAME, required=False)
    field_order = ["name"]


class DocumentForm(forms.Form):
    """Asks for a structure's JSON, as a file or typed, and parses it into `cleaned_data["document"]`."""

    file = forms.FileField(required=False, label="JSON file")
    text = forms.CharField(
        required=False,
        label="Or the JSON itself",
        widget=forms.Textarea({"rows": 18, "class": "font-monospace", "spellcheck": "false", "wrap": "off"}),
    )

    def clean(self) -> Document:
        values = self.cleaned_data
        if not self.errors:
            raw = values["file"].read(documents.MAX_BYTES + 1) if values["file"] else values["text"].encode()
            try:
                values["document"] = documents.parse(raw)
            except Refused as refusal:
                self.add_error(None, str(refusal) if raw else "Choose a file, or type the JSON.")
        return values


class MeasurementForm(forms.Form):
    file = forms.FileField(help_text="Modes, accelerations or static readings, as CSV or Excel.")
    date = forms.DateField(label="Measured on", required=False, widget=forms.DateInput({"type": "date"}))
    kind = forms.ChoiceField(label="What it holds", choices=KINDS, required=False)
    intact = forms.BooleanField(
        label="It is a reference, taken on the sound structure",
        required=False,
        help_text="Later measurements are compared with it.",
    )
    simulated = forms.BooleanField(
        label="It is simulated, not measured",
        required=False,
        help_text="Whatever rests on it is labeled so.",
    )

    def __init__(self, data: Document | None, files: MultiValueDict | None, bridge: Bridge) -> None:
        super().__init__(data, files)
        structures = Structure.objects.filter(bridge=bridge, kind=GIRDERS).only("name")
        self.fields["structure"] = forms.ModelChoiceField(
            structures, label="Measured structure", required=False, empty_label="Tell from the file"
        )
        self.order_fields(["file", "date", "structure"])


class MeasurementsField(forms.ModelMultipleChoiceField):
    def label_from_instance(self, measurement: Measurement) -> str:
        remarks = [measurement.structure, measurement.date or "no date", measurement.summary]
        remarks += ["simulated"] if measurement.simulated else []
        return f"{measurement} ({'; '.join(map(str, filter(None, remarks)))})"


class NumbersField(forms.CharField):
    """Takes numbers that are set apart by semicolons or spaces."""

    def prepare_value(self, value: list[float] | str | None) -> str | None:
        return "; ".join(f"{each:g}" for each in value) if isinstance(value, list) else value

    def to_python(self, value: str | None) -> list[float]:  # type: ignore[override]
        numbers = []
        for text in (value or "").replace(";", " ").replace(", ", " ").split():
            try:
                numbers.append(cells.number(text, "."))
            except ValueError as error:
                raise forms.ValidationError(f"“{text}” {error}.") from None
            if "," in text:
                raise forms.ValidationError(
                    f"“{text}” could be one number or two. Write decimals with a point, and ; between "
                    "numbers."
                )
        return numbers


class OptionsForm(forms.Form):
    """Has a field for each option of a pydantic model, and validates them into `options`, which are metric.

    A quantity's field is named by its key in the agency's units, such as `span_ft`. Data that has the other
    key keeps it, so that a saved address means the same after the units are changed.
    An option that is missing from the data takes its default, but one that the user has cleared is an error.
    """

    def __init__(
        self, data: Mapping | None, options_model: type[Options], initial: Document | None = None
    ) -> None:
        super().__init__(data, initial=initial)
        self.options_model = options_model
        self.options: Document = {}
        self.keys: dict[str, str] = {}
        for name, field, kind in options_model.field_types():
            with preferences.using_units(self._units_of(name)):
                key = self.keys[name] = options_model.key(name)
                default = options_model.US_DEFAULTS.get(key, field.default)
                self.fields[key] = _field_class(field, kind)(
                    label=options_model.label(name),
                    help_text=escape(field.description or ""),
                    initial=int(default) if isinstance(default, float) and default.is_integer() else default,
                    required=key in self.data and kind is not bool and default not in (None, ""),
                )

    def _units_of(self, name: str) -> str:
        if quantity := self.options_model.QUANTITIES.get(name):
            if name in self.data:
                return "metric"
            if quantity.us_key(name) in self.data:
                return "us"
        return preferences.active().units

    def option_fields(self) -> list[forms.BoundField]:
        return [self[key] for key in sorted(self.keys.values(), key=SHOWN_LAST.__contains__)]

    def with_defaults(self) -> "OptionsForm":
        """Return the form with its defaults filled in where the data has no value."""
        defaults = {key: field.initial for key, field in self.fields.items() if field.initial is not None}
        return OptionsForm(defaults | dict(self.data), self.options_model)

    def clean(self) -> Document:
        values, model = self.cleaned_data, self.options_model
        if self.errors:
            return values
        given = {key: value for key, value in model.US_DEFAULTS.items() if key in self.fields}
        given |= {key: values[key] for key in self.keys.values() if values[key] not in (None, "", [])}
        try:
            self.options = model.model_validate(given).model_dump(mode="json")
        except ValidationError as error:
            for fault in error.errors():
                name = next(map(str, fault["loc"]), "")
                key = self.keys.get(name)
                words = documents.error_words(
                    fault, model.QUANTITIES[name].us if name and key != name else None
                )
                self.add_error(key, f"{words[0].upper()}{words[1:].rstrip('.')}.")
        return values


def _field_class(field: FieldInfo, kind: type | tuple[str, ...]) -> Callable[..., forms.Field]:
    if isinstance(kind, tuple):
        choices = [(each, CHOICE_LABELS.get(each) or each.replace("-", " ").capitalize()) for each in kind]
        return partial(forms.ChoiceField, choices=choices)
    if get_origin(kind) is list:
        return NumbersField
    if any(getattr(each, "max_length", 0) > LONG_TEXT for each in field.metadata):
        return partial(forms.CharField, widget=forms.Textarea({"rows": 5}))
    return FIELD_CLASSES.get(kind, forms.CharField)


class MethodForm(OptionsForm):
    """Has a method's options, and for each of its slots a list of measurements with the likeliest checked."""

    def __init__(
        self,
        data: QueryDict | None,
        method: Method,
        measurements: MeasurementQuerySet,
        structure_id: int | None,
        initial: Document | None,
    ) -> None:
        super().__init__(data, method.options_model, initial)
        self.slots = method.slots
        for name, slot in method.slots.items():
            rows = measurements.filter(kind__in=slot.kinds).by_relevance(structure_id)
            usual = rows.filter(Q(structure=structure_id) | Q(structure=None)) if structure_id else rows
            self.fields[f"slot_{name}"] = MeasurementsField(
                rows.select_related("structure").defer("structure__definition"),
                label=slot.label if slot.min_files else f"{slot.label} (optional)",
                required=False,
                initial=list(usual.filter(intact=slot.intact)[:1]),
                widget=forms.CheckboxSelectMultiple,
            )

    def slot_fields(self) -> list[forms.BoundField]:
        return [self[f"slot_{name}"] for name in self.slots]

    def measurements(self) -> dict[str, list[Measurement]]:
        return {name: list(self.cleaned_data[f"slot_{name}"]) for name in self.slots}
