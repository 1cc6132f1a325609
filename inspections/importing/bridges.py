"""Storing the facts and ratings of the bridge formats."""

from typing import Any

import pandas as pd
from django.db.models import QuerySet

from assets.facts import FACT_COLUMNS
from assets.models import Bridge, BridgeYear
from core.frames import fingerprints, insert_frame, read_frame
from inspections import reconcile
from inspections.importing.deriving import derive
from inspections.importing.matching import Matcher
from inspections.importing.registry import Batch, Upload
from inspections.models import Remark, Report, Source
from inspections.reconcile import RATINGS


def store(batch: Batch, uploads: list[Upload], *, rated: bool = True) -> None:
    batch.progress(0, "Matching bridges")
    Matcher(batch, rated=rated).match([upload.reading for upload in uploads])
    fresh = [upload for upload in uploads if not upload.repeat and len(upload.reading.rows)]
    if not fresh:
        return
    rows = pd.concat(
        upload.reading.rows.assign(
            line=upload.reading.rows.index,
            source=upload.source.pk,
            source_year=upload.reading.year,
        )
        for upload in fresh
    ).reset_index(drop=True)
    # An agency is the unit that is derived again, since a complete file can retire any of its bridges.
    bridges = Bridge.objects.live(batch.revision).filter(agency__in=[*rows["agency"].unique(), ""])
    bridges = bridges.filter(simulated=batch.simulated)

    batch.progress(0.1, "Storing facts")
    facts = rows.sort_values("date", kind="stable")
    facts = facts.drop_duplicates(["bridge", "year", "source_year", "federal", *FACT_COLUMNS], keep="last")
    _add(batch, BridgeYear, bridges, facts, ["bridge", "year", "source_year"], ["federal", *FACT_COLUMNS])
    batch.progress(0.3, "Storing ratings")
    dated = rows[rows["date"] != ""]
    _add(batch, Report, bridges, dated, ["bridge", "date", "source_year"], RATINGS, ["source", "line"])
    batch.progress(0.5, "Reconciling inspections")
    _log_conflicts(derive(batch, bridges), [upload.source.pk for upload in fresh])


def _add(
    batch: Batch,
    model: Any,
    bridges: QuerySet[Any],
    rows: pd.DataFrame,
    key: list[str],
    values: list[str],
    origin: list[str] | None = None,
) -> None:
    """Insert the rows, except those that only repeat what already prevails for their key."""
    stored = read_frame(
        model.objects.live(batch.revision).filter(bridge__in=bridges).order_by("id"), [*key, *values]
    )
    if len(stored):
        prevailing = fingerprints(stored.drop_duplicates(key, keep="last"))
        repeats = fingerprints(rows[[*key, *values]]).isin(prevailing)
        rows = rows[~repeats.groupby([rows[name] for name in key]).transform("all")]
    insert_frame(model, rows[[*key, *values, *(origin or [])]], added_in=batch.revision.pk)
    batch.changed |= not rows.empty


def _log_conflicts(reports: pd.DataFrame, new_sources: list[int]) -> None:
    lost = reconcile.conflicts(reports)
    lost = lost[lost["source"].isin(new_sources) | lost["won_source"].isin(new_sources)]
    names = {source.pk: f"{source.name} ({source.year})" for source in Source.objects.all()}
    remarks = []
    for row in lost.itertuples():
        source, line = (row.source, row.line) if row.source in new_sources else (row.won_source, row.won_line)
        cause = (
            f"For {row.date}, {row.won_value} from {names[row.won_source]} stands; "
            f"{names[row.source]} has {row.value} on line {row.line}."
        )
        if row.source in new_sources and row.won_source not in new_sources:
            cause += " If this file is a correction, import it again and state a later year for it."
        remarks.append((source, line, row.component, cause))
    frame = pd.DataFrame(remarks, columns=["source", "line", "column", "cause"])
    insert_frame(Remark, frame, kind=Remark.Kind.CONFLICT.value)
