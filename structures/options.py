"""An engine's Record of options, as the fields of a form and as the options of a command."""

from argparse import ArgumentParser, BooleanOptionalAction
from collections.abc import Iterator
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from django import forms
from django.utils.html import escape
from pydantic import ValidationError

LONG_TEXT = 2000
LAST = ("solver", "seed")
WORDS = {"fem": "Finite elements", "pso-bp": "PSO-BP network", "bp": "Plain BP network"}


def _described(record: Any) -> Iterator[tuple[str, Any, Any]]:
    """Each field's name, its pydantic field, and its type or the tuple of its choices."""
    for name, field in record.model_fields.items():
        kind = field.annotation
        if get_origin(kind) in (Union, UnionType):
            (kind,) = set(get_args(kind)) - {NoneType}
        kind = get_args(kind)[0] if hasattr(kind, "__metadata__") else kind
        yield name, field, get_args(kind) if get_origin(kind) is Literal else kind


def add_arguments(parser: ArgumentParser, record: Any) -> None:
    for name, field, kind in _described(record):
        default = "" if field.default in (None, "") else f"default: {field.default}"
        words = " ".join(filter(None, [f"{field.title or name}.", field.description, default]))
        more: dict[str, Any] = {"action": BooleanOptionalAction} if kind is bool else {"type": kind}
        if isinstance(kind, tuple):
            spellings = {str(each).casefold(): each for each in kind}
            more = {"choices": kind, "type": lambda text, known=spellings: known.get(text.casefold(), text)}
        elif kind is not bool:
            more["metavar"] = "TEXT" if kind is str else "N"
        parser.add_argument(
            f"--{name.replace('_', '-')}", dest=f"own_{name}", help=words.replace("%", "%%"), **more
        )


def given_options(options: dict[str, Any]) -> dict[str, Any]:
    """Those of `add_arguments` that the user typed."""
    typed = {name: value for name, value in options.items() if name.startswith("own_") and value is not None}
    return {name.removeprefix("own_"): value for name, value in typed.items()}


class RecordForm(forms.Form):
    """`options` has the checked values. A field that is left out takes its default, but a cleared one not."""

    def __init__(self, *args: Any, record: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.record = record
        self.options: dict[str, Any] = {}
        for name, field, kind in _described(record):
            default = field.default
            self.fields[name] = _field(field, kind)(
                label=field.title,
                help_text=escape(field.description or ""),
                initial=int(default) if isinstance(default, float) and default.is_integer() else default,
                required=name in self.data and kind is not bool and default not in (None, ""),
            )

    def option_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in sorted(self.record.model_fields, key=lambda name: name in LAST)]

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        given = {
            name: values[name] for name in self.record.model_fields if values.get(name) not in (None, "")
        }
        if self.errors:
            return values
        try:
            self.options = self.record.model_validate(given).model_dump(mode="json")
        except ValidationError as error:
            for fault in error.errors():
                words = fault["msg"].removeprefix("Value error, ").replace("Input should", "It should")
                self.add_error(
                    next(map(str, fault["loc"]), None), f"{words[0].upper()}{words[1:].rstrip('.')}."
                )
        return values


def _field(field: Any, kind: Any) -> Any:
    if isinstance(kind, tuple):
        by_text = {str(each): each for each in kind}
        choices = [("", "")] * (field.default is None) + [
            (text, WORDS.get(text) or text.replace("-", " ").capitalize()) for text in by_text
        ]
        return lambda **more: forms.TypedChoiceField(choices=choices, coerce=by_text.get, **more)
    if kind is str and any(getattr(each, "max_length", 0) > LONG_TEXT for each in field.metadata):
        return lambda **more: forms.CharField(widget=forms.Textarea({"rows": 5}), **more)
    return {bool: forms.BooleanField, int: forms.IntegerField, float: forms.FloatField, str: forms.CharField}[
        kind
    ]
