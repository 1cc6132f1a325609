"""Bridges, inspections, elements and work as tables that import reads back."""

import json
from typing import Any

import pandas as pd
from django.db.models import QuerySet

from assets.facts import FACTS, in_words, label
from core.frames import read_frame
from core.models import Revision
from core.tables.reading import key
from core.tables.values import as_json
from inspections.deriving import corrections, yearly_facts
from inspections.elements.catalogue import STATES
from inspections.formats.table import KNOWN
from inspections.models import Element, Inspection, Profile, Work
from inspections.reconcile import RATINGS

IDENTITY = {"bridge__number": "bridge_id", "bridge__agency": "agency", "bridge__scale__name": "scale"}


def inspections_table(bridges: QuerySet[Any]) -> pd.DataFrame:
    """Each inspection has the facts of the first file since; a bridge's last has its latest facts."""
    at = Revision.latest()
    inspections = Inspection.objects.live(at).filter(bridge__in=bridges)
    rows = read_frame(inspections, ["bridge", *IDENTITY, "date", *RATINGS]).rename(columns=IDENTITY)
    rows["year"] = rows["date"].str[:4].astype("int64")
    rows = rows.sort_values("date")

    facts = _facts(bridges, at).rename(columns={"year": "facts_year"})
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
    return _labelled(table, bridges)


def bridges_table(bridges: QuerySet[Any]) -> pd.DataFrame:
    """A row for each year in which a bridge's facts were given."""
    at = Revision.latest()
    profiles = read_frame(
        Profile.objects.live(at).filter(bridge__in=bridges), ["bridge", *IDENTITY, "year_retired"]
    )
    facts = _facts(bridges, at).drop(columns="year_retired").rename(columns={"year": "facts_year"})
    rows = profiles.rename(columns=IDENTITY).merge(facts)
    rows = rows.sort_values(["agency", "bridge_id", "facts_year"], ignore_index=True)
    rows["year_retired"] = rows["year_retired"].mask(rows["bridge"].duplicated(keep="last"))
    return _labelled(rows[[*IDENTITY.values(), "facts_year", *FACTS]].join(_custom(rows["custom"])), bridges)


def ratings_table(bridges: QuerySet[Any]) -> pd.DataFrame:
    return _records(Inspection, bridges, [*IDENTITY, "date", *RATINGS])


def elements_table(bridges: QuerySet[Any]) -> pd.DataFrame:
    key = ["date", "element", "parent", "environment", "defect"]
    rows = _records(Element, bridges, ["bridge__number", "bridge__agency", *key, *STATES])
    rows.insert(len(key) + 2, "total", rows[STATES].sum(axis=1))
    codes = ["parent", "environment", "defect"]
    return rows.assign(**{name: rows[name].mask(rows[name] == 0) for name in codes})


def work_table(bridges: QuerySet[Any]) -> pd.DataFrame:
    effect = ["components", "raises_to", "renews", "slows", "slows_years"]
    rows = _records(
        Work, bridges, ["bridge__number", "bridge__agency", "date", "code", "name", "cost", *effect]
    )
    rows = rows.assign(
        code=rows["code"].where(rows["code"] != "", rows["name"]),
        components=rows["components"].map(lambda text: ",".join(json.loads(text or "[]"))),
        renews=rows["renews"].map({True: "yes", False: "no"}),
        slows=(100 * rows["slows"]).round(6),
    )
    return rows.rename(columns={"code": "work", "name": "work_name", "slows": "slows_pct"})


def _records(model: Any, bridges: QuerySet[Any], columns: list[str]) -> pd.DataFrame:
    rows = read_frame(model.objects.live().filter(bridge__in=bridges), columns).rename(columns=IDENTITY)
    return _labelled(rows.sort_values(["agency", *rows.columns.drop("agency")], ignore_index=True), bridges)


def _labelled(table: pd.DataFrame, bridges: QuerySet[Any]) -> pd.DataFrame:
    return table.assign(simulated="yes") if bridges.filter(simulated=True).exists() else table


def _facts(bridges: QuerySet[Any], at: Revision | None) -> pd.DataFrame:
    """A fact that a person has cleared is left out of every year, or import would carry it forward again."""
    facts = yearly_facts(bridges, at)
    cleared = corrections(bridges, at)
    for bridge, name in {(bridge, name) for bridge, _, name, value in cleared if value is None}:
        rows = facts.index[facts["bridge"] == bridge]
        if name in FACTS and not in_words(name, facts.loc[rows[-1], name]):
            facts.loc[rows, name] = facts.loc[rows[-1], name]
        elif name not in FACTS and label(name) not in json.loads(facts.loc[rows[-1], "custom"] or "{}"):
            fields = [json.loads(text or "{}") for text in facts.loc[rows, "custom"]]
            kept = [
                {title: value for title, value in each.items() if title != label(name)} for each in fields
            ]
            facts.loc[rows, "custom"] = list(map(as_json, kept))
    return facts


def _custom(fields: pd.Series) -> pd.DataFrame:
    """A column for each custom field, however different files spelled its title."""
    titles = {name: f"{name} (own)" for name in KNOWN}
    records = [
        {titles.setdefault(key(title), title): value for title, value in json.loads(text or "{}").items()}
        for text in fields
    ]
    return pd.DataFrame(records, fields.index).sort_index(axis=1)
