"""The network dashboard."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from assets.scale import CLASSES
from core.access import limit_of, visible
from core.views import activity
from forecasting.listing import latest_forecast, network_totals, with_forecast
from inspections import limits, maps, trend
from inspections.filters import remembered
from inspections.models import Profile
from inspections.services import summary
from planning.listing import chosen_plan, with_next_project
from planning.models import Plan
from planning.wording import headline
from portal.network_charts import network_charts

AT_RISK_SHOWN = 8
PLANS_OFFERED = 20


def page(request: HttpRequest) -> HttpResponse:
    context = activity(request.user) | {"limit": limits.in_words(limit_of(request.user))}
    profiles = visible(Profile, request.user)
    if not profiles.exists():
        return render(request, "portal/welcome.html", context)

    totals, recorded = remembered("network", profiles, lambda: (summary(profiles), trend.recorded(profiles)))
    run, plan = latest_forecast(request.user), chosen_plan(request)
    # A plan for some of the bridges cannot be drawn beside the past of them all.
    whole = plan if plan and not plan.is_excerpt and plan.result["bridges"] == totals["bridges"] else None
    network = network_totals(run, request.user) if run else {}
    plans = list(visible(Plan, request.user).scenarios().only("name")[:PLANS_OFFERED])
    measures = {"area": "By deck area"} if totals["deck_area_m2"] else {}
    measures["count"] = "By count"
    futures = {"plan": "With the plan"} if whole else {}
    futures |= {"no_work": "No work", "upkeep": "Usual upkeep"} if run else {"upkeep": ""}
    at_risk = with_forecast(profiles.filter(year_retired=None).exclude(condition="poor"), run)
    at_risk = at_risk.exclude(poor_chance=None).select_related("bridge").order_by("-poor_chance", "pk")
    context |= {
        "totals": totals,
        "classes": [
            (
                name,
                totals[name],
                100 * totals[name] / max(totals["bridges"] - totals["unrated"], 1),
                totals[f"{name}_deck_area_pct"],
            )
            for name in CLASSES
        ],
        "run": run,
        "plan": plan,
        "headline": plan and not plan.is_excerpt and headline(plan),
        "plan_is_partial": plan and not whole,
        "plans": [plan, *plans] if plan and plan not in plans else plans,
        "generated": "generated" in network,
        "measures": measures,
        "futures": futures,
        "charts": [network_charts(recorded, network, whole, measure) for measure in measures],
        "at_risk": with_next_project(at_risk, plan)[:AT_RISK_SHOWN] if run else [],
    }
    return render(request, "portal/dashboard.html", context)


def map_points(request: HttpRequest) -> JsonResponse:
    return maps.points(request, visible(Profile, request.user).filter(year_retired=None))
