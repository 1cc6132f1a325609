"""Bringing Inspections and Profiles into line with the reports and facts of a revision."""

from typing import Any

import pandas as pd
from django.db.models import Q, QuerySet

from assets.facts import FACT_COLUMNS, carry_forward
from assets.models import BridgeYear, all_scales
from core.frames import read_frame, replace_rows
from core.models import Revision
from inspections import reconcile
from inspections.importing.registry import Batch
from inspections.models import Inspection, Profile, Report, Source
from inspections.reconcile import RATINGS


def read_facts(bridges: QuerySet[Any], at: Revision | None) -> pd.DataFrame:
    """The reported facts, in the order that `carry_forward` wants."""
    rows = BridgeYear.objects.live(at).filter(bridge__in=bridges).order_by("source_year", "id")
    return read_frame(rows, ["bridge", "year", "federal", *FACT_COLUMNS])


def derive(batch: Batch, bridges: QuerySet[Any]) -> pd.DataFrame:
    """Returns the ranked reports."""
    revision = batch.revision
    identity = read_frame(bridges, ["id", "agency", "number", "scale__name"]).set_index("id")
    profiles = _latest_facts(read_facts(bridges, revision), identity, revision)

    columns = ["id", "bridge", "date", "source", "source_year", "line", *RATINGS]
    reports = reconcile.ranked(read_frame(Report.objects.live(revision).filter(bridge__in=bridges), columns))
    inspections = reconcile.inspections(reports)
    standing = reconcile.standing(inspections, profiles[["year_built", "year_rebuilt"]].max(axis=1))
    condition = reconcile.lowest(standing, inspections["bridge"].map(identity["scale__name"]), all_scales())
    batch.progress(0.6, "Storing inspections")
    before = _replace(batch, Inspection, bridges, inspections.join(condition))
    batch.counts["inspections_created"] += len(inspections) - before

    latest = pd.concat(
        [inspections["bridge"], inspections["date"].rename("inspected"), standing, condition], axis=1
    )
    profiles = profiles.join(latest.drop_duplicates("bridge", keep="last").set_index("bridge"))
    profiles["inspections"] = inspections["bridge"].value_counts().reindex(profiles.index, fill_value=0)
    retired = Profile.objects.live(revision).filter(bridge__in=bridges).exclude(year_retired=None).count()
    batch.counts["bridges_retired"] += max(int(profiles["year_retired"].count()) - retired, 0)
    batch.progress(0.8, "Storing bridges")
    _replace(batch, Profile, bridges, profiles.reset_index())
    return reports


def _latest_facts(facts: pd.DataFrame, identity: pd.DataFrame, revision: Revision) -> pd.DataFrame:
    latest = (
        carry_forward(facts).drop_duplicates("bridge", keep="last").set_index("bridge").drop(columns="year")
    )
    sources = Source.objects.filter(Q(revision__number__isnull=False) | Q(revision=revision))
    complete = reconcile.complete_years(list(sources.values_list("year", "census")))
    unread = [
        (year, *bridge) for year, bridges in sources.values_list("year", "unread") for bridge in bridges
    ]
    mentions = pd.DataFrame(unread, columns=["year", "agency", "number"]).astype(
        {"year": int, "agency": str, "number": str}
    )
    mentions = mentions.merge(identity.reset_index(names="bridge"))[["bridge", "year"]].assign(federal=False)
    latest["year_retired"] = latest["year_retired"].fillna(
        reconcile.retirements(pd.concat([facts[list(mentions)], mentions]), identity["agency"], complete)
    )
    carries, crosses = latest["carries"], latest["crosses"]
    described = (carries + " over " + crosses).where((carries != "") & (crosses != ""), carries + crosses)
    return latest.assign(title=latest["name"].where(latest["name"] != "", described))


def _replace(batch: Batch, model: Any, bridges: QuerySet[Any], new: pd.DataFrame) -> int:
    """Returns the number of rows that there were before."""
    old = read_frame(model.objects.live(batch.revision).filter(bridge__in=bridges), ["id", *new.columns])
    batch.changed |= replace_rows(model, old, new, batch.revision)
    return len(old)
