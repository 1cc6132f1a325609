from datetime import date
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from core import changes
from core.guarded_forms import Guarded
from forecasting.engine.lives import DEFAULT_LIVES
from forecasting.engine.results import MODELS
from forecasting.models import Schedule, ServiceLife
from forecasting.models.runs import MODEL_NAMES
from forecasting.services import MAX_HORIZON, service_lives
from inspections.formats.table import EARLIEST_INSPECTION


def year_field(years_ahead: int) -> forms.IntegerField:
    latest = MaxValueValidator(lambda: date.today().year + years_ahead)
    return forms.IntegerField(required=False, min_value=EARLIEST_INSPECTION, validators=[latest])


class SeedForm(forms.Form):
    seed = forms.IntegerField(required=False, min_value=0, max_value=2**31 - 1, initial=0)


class ForecastForm(SeedForm):
    model = forms.ChoiceField(choices=[(name, MODEL_NAMES[name]) for name in MODELS])
    bpm = forms.BooleanField(label="Fill the past with BPM", required=False, initial=True)
    through = year_field(MAX_HORIZON)
    field_order = ["model", "bpm"]


class BackfillForm(SeedForm):
    from_year = year_field(0)


class BacktestForm(SeedForm):
    cutoff = year_field(0)


class ScheduleForm(Guarded, forms.ModelForm):
    class Meta:
        model = Schedule
        fields = ["frequency", "weekday", "hour", "model", "enabled"]

    def save(self, commit: bool = True) -> Schedule:
        self.instance.next_at = self.instance.next_after(timezone.now())
        return super().save(commit)


class ServiceLivesForm(Guarded, forms.Form):
    """A field for each component and material. An empty one goes back to the default."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        model_field: Any = ServiceLife._meta.get_field("years")
        own = service_lives()
        for key, default in DEFAULT_LIVES.items():
            label = f"{key[1]} {key[0]}".capitalize()
            self.fields["-".join(key)] = forms.FloatField(
                label=label,
                required=False,
                initial=f"{own[key]:g}" if key in own else None,
                validators=model_field.validators,
                widget=forms.NumberInput({"placeholder": f"{default:g}", "aria-label": label}),
            )

    def grid(self) -> dict[str, Any]:
        components, materials = (list(dict.fromkeys(names)) for names in zip(*DEFAULT_LIVES, strict=True))
        names = {material: [f"{component}-{material}" for component in components] for material in materials}
        rows = {
            material: [self[name] if name in self.fields else None for name in row]
            for material, row in names.items()
        }
        return {"components": components, "rows": rows}

    @transaction.atomic
    def save(self, by: Any) -> None:
        if changed := [self[name] for name in self.changed_data]:
            changes.record(
                by,
                "changed",
                "settings",
                "Service lives",
                before={str(field.label): field.initial for field in changed},
                after={str(field.label): self.cleaned_data[field.name] for field in changed},
                url=reverse("lives"),
            )
        ServiceLife.objects.all().delete()
        for component, material in DEFAULT_LIVES:
            if years := self.cleaned_data[f"{component}-{material}"]:
                ServiceLife.objects.create(component=component, material=material, years=years)
