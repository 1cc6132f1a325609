"""What a new plan is asked."""

from collections.abc import Sequence
from typing import Any, cast

from django import forms
from django.db.models import Count

from assets.codes import words
from core import preferences
from core.errors import Refused
from core.preferences import fiscal_year_in_words
from core.web.forms import money_label
from inspections.filters import filtered
from inspections.models.records import BridgeSummaryQuerySet
from planning.amounts import amount, year_amounts
from planning.forms.fields import ParsedField
from planning.forms.funding import FundingSourceForm, LimitForm, TargetForm
from planning.job_types import MAX_YEARS, PlanParams
from planning.models.plans import STRATEGIES
from planning.wording import AIMS, MEASURES

QUESTIONS = ("plan", "target", "curve")


MAX_NOTES = 4000


class NameForm(forms.Form):
    name = forms.CharField(max_length=120)
    notes = forms.CharField(
        required=False,
        max_length=MAX_NOTES,
        widget=forms.Textarea({"rows": 5}),
        help_text="They appear on the plan's page and in its documents.",
    )


class PlanForm(forms.Form):
    budget = ParsedField(
        amount, label=money_label("Budget a year ($)"), help_text="In each year's money, such as 25M."
    )
    start = forms.IntegerField(label="First year", min_value=1900, max_value=2200)
    years = forms.IntegerField(min_value=1, max_value=MAX_YEARS)
    programme_years = forms.IntegerField(
        label="Years of named projects",
        min_value=1,
        max_value=MAX_YEARS,
        required=False,
        help_text="Later years have expected spending.",
    )
    aim = forms.ChoiceField(choices=list(AIMS.items()), required=False)
    reserve = forms.BooleanField(
        label="Keep a reserve for bridges that inspections find poor",
        required=False,
        help_text="The program's years then have expected spending too, and fewer named projects.",
    )
    carry_over = forms.BooleanField(label="Carry unspent money over to later years", required=False)
    strategy = forms.ChoiceField(choices=list(STRATEGIES.items()))
    name = forms.CharField(required=False, max_length=100, help_text="Optional.")
    notes = forms.CharField(required=False, max_length=MAX_NOTES, widget=forms.Textarea({"rows": 2}))
    scope = forms.CharField(required=False, widget=forms.HiddenInput)
    owners = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    year_budgets = ParsedField(
        year_amounts,
        label="Years with another budget",
        required=False,
        widget=forms.Textarea({"rows": 2, "placeholder": "2028: 30M\n2030-2032: 10M"}),
    )
    from_approved = forms.BooleanField(
        label="Keep the approved plan's early projects",
        required=False,
        help_text="Clear it to plan afresh. Commitments and work that is done still count.",
    )
    question = forms.ChoiceField(choices=[(name, name) for name in QUESTIONS])
    target_pct = forms.FloatField(label="At most this % poor", min_value=0, max_value=100, required=False)
    target_measure = forms.ChoiceField(label="Of", choices=list(MEASURES.items()), required=False)
    target_year = forms.IntegerField(
        label="From the year", required=False, help_text="Empty for the plan's last."
    )

    def __init__(self, *args: Any, profiles: BridgeSummaryQuerySet, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if (month := preferences.active().fiscal_start_month) != 1:
            self.fields["start"].label = "First fiscal year"
            self.fields["start"].help_text = fiscal_year_in_words(PlanParams().start, month)
        self.scope_filter = filtered(self["scope"].value() or "", profiles)
        owned = self.scope_filter.qs.exclude(owner="")
        counts = owned.values_list("owner").annotate(count=Count("*")).order_by("-count")
        choices = [(code, f"{words('owner', code)} ({count:,})") for code, count in counts]
        cast(forms.ChoiceField, self.fields["owners"]).choices = choices

    @staticmethod
    def as_initial(params: PlanParams) -> dict[str, Any]:
        """Return the parameters as the form shows them."""
        lines = [f"{year}: {dollars:,.0f}" for year, dollars in params.year_budgets.items()]
        budget = "" if params.budget is None else f"{params.budget:,.0f}"
        return params.model_dump() | {"budget": budget, "year_budgets": "\n".join(lines)}

    def request(
        self, pots: Sequence[FundingSourceForm], limits: Sequence[LimitForm], targets: Sequence[TargetForm]
    ) -> PlanParams | None:
        """Return what the form asks for, or None, with an error on the form, if it does not fit together."""
        values = {name: value for name, value in self.cleaned_data.items() if value not in (None, "")}
        scope = self.scope_filter.data.copy()
        if owners := values.pop("owners"):
            scope.setlist("owner", owners)
        if values["question"] != "target":
            values.pop("target_year", None)
        try:
            values["scope"] = scope.urlencode()
            return PlanParams(
                **values,
                pots=[row.value() for row in pots],
                limits=[row.value() for row in limits],
                targets=[row.value() for row in targets],
                faster=values["strategy"] != "none",
            )
        except Refused as error:
            self.add_error(None, str(error))
            return None
