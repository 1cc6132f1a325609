"""Treatments, assumptions, and rules for single bridges."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from assets.models import Bridge
from core import changes
from core.access import visible
from core.middleware import back
from core.views import page_of, posted
from planning import services
from planning.forms import AssumptionsForm, RuleForm, TreatmentForm
from planning.models import Assumptions, Plan, Rule, Treatment

SAVED = "Saved. New plans will use it; plans that are made keep their own figures."


def treatments(request: HttpRequest) -> HttpResponse:
    form = AssumptionsForm(posted(request), instance=Assumptions.current())
    if form.is_valid():
        changes.save_form(form, request.user, "settings")
        messages.success(request, SAVED)
        return redirect("treatments")
    return render(
        request, "planning/treatments.html", {"treatments": visible(Treatment, request.user), "form": form}
    )


def treatment(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    form = TreatmentForm(
        posted(request), instance=pk and get_object_or_404(visible(Treatment, request.user), pk=pk)
    )
    if form.is_valid():
        changes.save_form(form, request.user, "treatment")
        messages.success(request, SAVED)
        return redirect("treatments")
    return render(request, "planning/treatment.html", {"form": form})


def rules(request: HttpRequest) -> HttpResponse:
    form = RuleForm(posted(request), initial=request.GET.dict(), bridges=visible(Bridge, request.user))
    if form.is_valid():
        changes.save_form(form, request.user, "commitment")
        messages.success(request, "Added. Every new plan that covers the bridge will obey it.")
        return redirect("rules")
    page = page_of(request, visible(Rule, request.user).select_related("bridge", "treatment"))
    approved = visible(Plan, request.user).approved().first()
    return render(request, "planning/rules.html", {"form": form, "page": page, "approved": approved})


@require_POST
def delete_rule(request: HttpRequest, pk: int) -> HttpResponse:
    services.delete_rule(get_object_or_404(visible(Rule, request.user), pk=pk), request.user)
    return back(request)
