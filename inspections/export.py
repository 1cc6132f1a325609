"""All observed ratings as an inspections table that import reads back."""

import json
from typing import Any

import pandas as pd
from django.db.models import QuerySet

from assets.facts import FACTS
from core.frames import read_frame
from core.models import Revision
from core.tables.reading import key
from inspections.deriving import yearly_facts
from inspections.models import Inspection, Profile
from inspections.reconcile import RATINGS


def inspections_table(bridges: QuerySet[Any]) -> pd.DataFrame:
    """Each inspection has the facts of the first file since; a bridge's last has its latest facts."""
    at = Revision.latest()
    identity = {"bridge__number": "bridge_id", "bridge__agency": "agency", "bridge__scale__name": "scale"}
    inspections = Inspection.objects.live(at).filter(bridge__in=bridges)
    rows = read_frame(inspections, ["bridge", *identity, "date", *RATINGS]).rename(columns=identity)
    rows["year"] = rows["date"].str[:4].astype("int64")
    rows = rows.sort_values("date")

    facts = yearly_facts(bridges, at).rename(columns={"year": "facts_year"})
    newest = rows["bridge"].map(facts.groupby("bridge")["facts_year"].max()).astype("int64")
    last = ~rows["bridge"].duplicated(keep="last")
    rows["facts_year"] = rows["year"].clip(upper=newest).mask(last, newest)
    rows, facts = rows.assign(last=last).sort_values("facts_year"), facts.sort_values("facts_year")
    rows = pd.merge_asof(
        rows, facts.assign(matched=facts["facts_year"]), on="facts_year", by="bridge", direction="forward"
    )
    rows["facts_year"] = rows["matched"]
    profiles = read_frame(Profile.objects.live(at).filter(bridge__in=bridges), ["bridge", "year_retired"])
    rows["year_retired"] = (
        rows["bridge"].map(profiles.set_index("bridge")["year_retired"]).where(rows["last"])
    )

    rows = rows.sort_values(["agency", "bridge_id", "date"], ignore_index=True)
    table = rows[["bridge_id", "agency", "year", "date", "scale", *RATINGS, "facts_year", *FACTS]].join(
        _custom(rows["custom"])
    )
    return table.assign(simulated="yes") if bridges.filter(simulated=True).exists() else table


def _custom(fields: pd.Series) -> pd.DataFrame:
    """A column for each custom field, however different files spelled its title."""
    titles: dict[str, str] = {}
    records = [
        {titles.setdefault(key(title), title): value for title, value in json.loads(text or "{}").items()}
        for text in fields
    ]
    return pd.DataFrame(records, fields.index).sort_index(axis=1)
