"""Forecast figures beside lists of bridges."""

from typing import Any

from django.db.models import OuterRef, QuerySet, Subquery

from core.access import visible
from forecasting.models import BridgeForecast, Run


def latest_forecast(user: Any) -> Run | None:
    return visible(Run, user).forecasts().first()


def with_forecast(profiles: QuerySet[Any], run: Run | None) -> QuerySet[Any]:
    """Adds poor_chance, poor_year and change, which are null without a forecast."""
    own = BridgeForecast.objects.filter(run=run.pk if run else 0, bridge=OuterRef("bridge"))
    return profiles.annotate(
        **{name: Subquery(own.values(name)) for name in ("poor_chance", "poor_year", "change")}
    )
