"""A plan for other programs: the plan file, and its projects as GeoJSON."""

import pandas as pd

from assets.scale import COMPONENTS
from planning.reports.extract import Extract

COLUMNS = ["bridge_id", "year", "action", "cost", "benefit", "reason", "agency", "status"]
MAPPED_FACTS = [
    "agency", "title", "carries", "crosses", "county", "district", "owner", "condition", *COMPONENTS,
    "latitude", "longitude",
]  # fmt: skip
MAPPED_FIELDS = [
    "year",
    "first_year",
    "action",
    "name",
    "kind",
    "basis",
    "cost",
    "grant",
    "benefit",
    "reason",
]


def plan_file(extract: Extract) -> pd.DataFrame:
    """Return a row for each project and year of spending. A project's benefit is on its last row.

    The whole plan's expected spending has a row for each year and treatment, with no bridge.
    """
    facts = extract.facts_of_projects()
    rows = [
        (
            number, year, project.action, cost, project.benefit if year == project.year else 0.0,
            project.reason, agency, "programmed",
        )
        for project, number, agency in zip(extract.projects, facts["number"], facts["agency"], strict=True)
        for year, cost in project.payments_by_year.items()
    ]  # fmt: skip
    for row in extract.plan.result.get("expected", []) if extract.is_whole else []:
        count = f"about {row['bridges']:,.1f}" if row["bridges"] >= 0.1 else "fewer than 0.1"
        reason = f"Expected spending on {count} bridges, which later inspections will name."
        rows.append(("", row["year"], row["action"], row["cost"], row["benefit"], reason, "", "expected"))
    return _labeled(extract, pd.DataFrame(rows, columns=COLUMNS).sort_values("year", kind="stable"))


def project_points(extract: Extract) -> pd.DataFrame:
    """Return a row for each named project, with its bridge's position."""
    facts = extract.facts_of_projects().reset_index(drop=True)
    rows = [[getattr(project, name) for name in MAPPED_FIELDS] for project in extract.projects]
    projects = pd.DataFrame(rows, columns=MAPPED_FIELDS).rename(
        columns={"name": "treatment", "kind": "work_type"}
    )
    table = pd.concat([facts["number"].rename("bridge_id"), projects, facts[MAPPED_FACTS]], axis=1)
    return _labeled(extract, table.assign(plan=str(extract.plan)))


def _labeled(extract: Extract, table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(simulated="yes") if extract.plan.run.simulated else table
