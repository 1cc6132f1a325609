"""Importing the current programme: bridge_id, year, action, and perhaps cost, rule and agency."""

from collections import defaultdict
from typing import Any

import pandas as pd

from assets.models import Bridge, merges
from assets.scale import COMPONENTS
from core.models import Revision
from core.tables import values
from core.tables.reading import Layout, Table, key
from inspections.formats.reading import Options, Reading, because
from inspections.formats.table import read_identity
from inspections.importing import undoing
from inspections.importing.batch import Batch, Upload
from inspections.importing.registry import Format
from planning.models import Rule, Treatment
from planning.request import amount

YEARS = range(1900, 2201)


def read(table: Table, options: Options) -> Reading:
    reading = Reading.of(table)
    cells = table.cells.reindex(
        columns=list(dict.fromkeys([*table.cells, "year", "cost", "rule"])), fill_value=""
    )
    if cells.empty:
        return reading
    read_identity(reading, cells, options)
    treatments = {key(text): each.pk for each in Treatment.objects.all() for text in (each.name, each.code)}
    codes = ", ".join(Treatment.objects.values_list("code", flat=True))
    mark = values.decimal_mark([cells["cost"].str.strip("$ ")], table.separator)

    def treatment(text: str) -> int:
        if key(text) not in treatments:
            raise ValueError(f"is not one of the treatments ({codes})")
        return treatments[key(text)]

    def year(text: str) -> float:
        if (value := values.number(text, mark, whole=True)) not in YEARS:
            raise ValueError("is not a year")
        return value

    def kind(text: str) -> str:
        if text.lower() not in Rule.Kind.values:
            raise ValueError(f"is not one of {', '.join(Rule.Kind.values)}")
        return text.lower()

    parsers = {"action": treatment, "year": year, "cost": lambda text: amount(text, mark), "rule": kind}
    for column, parse in parsers.items():
        parsed, causes = values.parse_each(cells[column], parse)
        reading.rows[column] = parsed[reading.rows.index]
        reading.reject(column, causes)
    rows = reading.rows = reading.rows.assign(
        rule=reading.rows["rule"].astype(object).fillna(Rule.Kind.COMMITTED.value)
    )
    reading.reject(
        "action", because(rows["action"].isna() & (rows["rule"] != "forbidden"), "The action is missing.")
    )
    reading.reject(
        "year",
        because(rows["year"].isna() & (rows["rule"] == "committed"), "A committed project needs a year."),
    )
    reading.skip(reading.rows.duplicated())
    repeated = reading.rows.duplicated(["agency", "number", "action", "year"])
    reading.reject("year", because(repeated, "An earlier row has this bridge, action and year."))
    return reading


def store(batch: Batch, uploads: list[Upload]) -> None:
    """The rows of a bridge take the place of those imported for it before."""
    known: dict[str, dict[str, int]] = defaultdict(dict)
    into = merges()
    for named in Bridge.objects.filter(pk__in=list(into)), Bridge.objects.live(batch.revision):
        for pk, agency, number in named.values_list("pk", "agency", "number"):
            known[number][agency.casefold()] = into.get(pk, pk)
    for reading in (upload.reading for upload in uploads):
        rows = reading.rows
        found = [
            [pk for owner, pk in known[number].items() if agency.casefold() in ("", owner)]
            for agency, number in zip(rows["agency"], rows["number"], strict=True)
        ]
        matches = pd.Series([len(each) for each in found], rows.index)
        rows["bridge"] = [each[0] if each else 0 for each in found]
        reading.reject("bridge_id", because(matches == 0, "There is no bridge " + rows["number"] + "."))
        reading.reject(
            "bridge_id", because(matches > 1, "Several agencies have this bridge. State the agency.")
        )

    rules = _rules(pd.concat(upload.reading.rows for upload in uploads))
    bridges = {rule.bridge_id for rule in rules}
    old = [rule for rule in Rule.objects.filter(imported=True) if rule.bridge_id in bridges]
    batch.counts["rules"] = len(rules)

    def replace() -> None:
        for rule in old:
            rule.delete()
        Rule.objects.bulk_create(rules)

    if sorted(map(_content, old)) != sorted(map(_content, rules)):
        batch.on_landing.append(replace)
        batch.inverse["rules"] = {"bridges": sorted(bridges), "before": [_fields(rule) for rule in old]}


def undo(batch: Batch, imported: Revision | None, inverse: dict[str, Any]) -> None:
    into = merges()
    bridges = {into.get(key, key) for key in inverse["bridges"]}

    def restore() -> None:
        for rule in Rule.objects.filter(imported=True):
            if rule.bridge_id in bridges:
                rule.delete()
        for fields in inverse["before"]:
            key = fields["bridge_id"]
            Rule.objects.create(**fields | {"bridge_id": into.get(key, key)}, imported=True)

    batch.on_landing.append(restore)


def _rules(rows: pd.DataFrame) -> list[Rule]:
    """Committed rows with costs, for one action in successive years, are the payments of one project."""
    rules: list[Rule] = []
    for row in rows.sort_values(["bridge", "action", "rule", "year"]).itertuples():
        action, year = (None if pd.isna(value) else int(value) for value in (row.action, row.year))
        payments = [row.cost] if row.rule == "committed" and pd.notna(row.cost) else []
        last = rules[-1] if rules else None
        if (
            last
            and year
            and payments
            and last.payments
            and (last.bridge_id, last.treatment_id, last.year) == (row.bridge, action, year - 1)
        ):
            last.year, last.payments = year, last.payments + payments
        else:
            rules.append(
                Rule(
                    kind=row.rule,
                    bridge_id=int(row.bridge),
                    treatment_id=action,
                    year=year,
                    payments=payments,
                    imported=True,
                )
            )
    return rules


def _fields(rule: Rule) -> dict[str, Any]:
    return {name: getattr(rule, name) for name in ("bridge_id", "kind", "treatment_id", "year", "payments")}


def _content(rule: Rule) -> str:
    return repr(_fields(rule))


def _matches(keys: list[str]) -> bool:
    return "bridge_id" in keys and "action" in keys and set(keys).isdisjoint(COMPONENTS)


FORMAT = Format(Layout("Programme", _matches), read, store, "a programme with bridge_id, year and action")
undoing.STEPS["rules"] = undo
