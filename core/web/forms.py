"""What forms share: the agency's units, and not overwriting what someone else saved meanwhile."""

import hashlib
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.utils.functional import lazy

from core import preferences, units
from core.units import Unit

money_label = lazy(units.with_currency, str)
"""A label such as 'Cost ($)', in the currency of whoever is shown it."""


class PlainNumberInput(forms.NumberInput):
    """Shows a stored 110.0 as 110."""

    def format_value(self, value: float | str | None) -> str | None:
        return super().format_value(f"{value:.15g}" if isinstance(value, float) else value)


class QuantityField(forms.FloatField):
    """Is shown and typed in `unit`. Its value and its limits are in the stored unit."""

    widget = PlainNumberInput

    def __init__(self, unit: Unit, least: float, most: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.unit = unit
        self.validators += [
            MinValueValidator(least, f"It must be at least {unit.in_words(least)}."),
            MaxValueValidator(most, f"It must be at most {unit.in_words(most)}."),
        ]

    def prepare_value(self, value: float | str | None) -> float | str | None:
        """Convert a stored number. Text is what the user typed."""
        return self.unit.shown(value) if isinstance(value, int | float) else value

    def to_python(self, value: str | None) -> float | None:  # type: ignore[override]
        typed = super().to_python(value)
        return None if typed is None else self.unit.stored(typed)

    def has_changed(self, initial: float | None, data: str | None) -> bool:
        """A value that was rounded to be shown has not changed if it comes back as it was shown."""
        return forms.FloatField().has_changed(self.prepare_value(initial), data)


class QuantitiesForm(forms.ModelForm):
    """A model form whose labels have the agency's currency, and whose `quantities` are in its units."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, unit in self.quantities().items():
            least, most = (each.limit_value for each in self.instance._meta.get_field(name).validators)
            old = self.fields[name]
            label = unit.relabel(str(old.label))
            self.fields[name] = QuantityField(unit, least, most, label=label, help_text=old.help_text)
        for name in self.fields.keys() - self.quantities().keys():
            if label := str(self.fields[name].label or ""):
                self.fields[name].label = units.with_currency(label)

    def quantities(self) -> dict[str, Unit]:
        return {}

    def clean(self) -> dict[str, Any] | None:
        for name in self.quantities().keys() - set(self.changed_data):
            if name in self.cleaned_data:
                self.cleaned_data[name] = self[name].initial
        return super().clean()


class OptimisticLockForm(forms.BaseForm):
    """Its template includes core/seen.html. After the warning, saving again goes through."""

    def seen(self) -> str:
        """A digest of the stored values, and of the units in which they are shown."""
        stored = [preferences.active().units, *(field.initial for field in self)]
        return hashlib.sha256(repr([_plain(each) for each in stored]).encode()).hexdigest()

    def clean(self) -> dict[str, Any] | None:
        if self.data.get("seen", self.seen()) != self.seen():
            theirs = "; ".join(f"{self[name].label}: {self._stored(name)}" for name in self.changed_data)
            self.add_error(
                None,
                "Someone else saved this while you were editing, so yours is not saved. "
                + (
                    f"Saving again replaces these values of theirs. {theirs}."
                    if theirs
                    else "It is the same."
                ),
            )
        return super().clean()

    def _stored(self, name: str) -> str:
        value = self.fields[name].prepare_value(self[name].initial)
        words = {str(code): label for code, label in getattr(self.fields[name], "choices", [])}
        values = value if isinstance(value, list) else [] if value in (None, "") else [value]
        return ", ".join(str(words.get(str(each), each)) for each in values) or "blank"


def _plain(value: Any) -> Any:
    """A default of 4 is stored as 4.0."""
    return float(value) if isinstance(value, int) else value
