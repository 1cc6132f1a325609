"""A plan, or the part of it that concerns some bridges, as an Excel workbook."""

import io
from dataclasses import asdict
from datetime import date

import pandas as pd

from assets.scale import CLASSES, COMPONENTS
from core import units
from core.models import AgencySettings
from core.spreadsheets.writer import write_workbook
from planning import wording
from planning.models import Assumptions, Plan, Project, Treatment
from planning.reports.extract import Extract, sources
from planning.reports.federal import measure_of
from planning.reports.summary import about
from planning.wording import MEASURES

EXPECTED_COLUMNS = {
    "year": "Year", "name": "Treatment", "kind": "Work type", "bridges": "Expected projects",
    "cost": "Cost ($)", "benefit": "Benefit ($)",
}  # fmt: skip
GRANT_COLUMNS = {
    "number": "Bridge", "agency": "Agency", "name": "Treatment", "cost": "Cost ($)",
    "local_match": "Local match ($)",
}  # fmt: skip
PLACE_COLUMNS = {
    "number": "Bridge", "agency": "Agency", "title": "Description", "carries": "Route", "crosses": "Crossing",
    "county": "County", "district": "District", "owner": "Owner",
}  # fmt: skip
FEDERAL_COLUMNS = {
    "year": "Year", "is_forecast": "Forecast", "good_pct": "Good, % of NHS deck area",
    "poor_pct": "Poor, % of NHS deck area", "good_margin": "Margin of good", "poor_margin": "Margin of poor",
}  # fmt: skip
TARGET_COLUMNS = {
    "span_years": "Years", "year": "At the end of", "condition": "Condition", "target_pct": "Target, %",
    "pct": "Seen or forecast, %", "chance": "Chance of meeting it",
}  # fmt: skip
MISSED_COLUMNS = {
    "treatment": "Best option", "year": "Year", "cost": "Cost ($)", "ratio": "Benefit-cost ratio",
    "left_out": "Reason",
}  # fmt: skip


def workbook(extract: Extract) -> bytes:
    """Return the workbook. Only that of a whole plan has the sheets of totals."""
    plan, bridges, missed = extract.plan, extract.bridges, extract.just_missed()
    left_out = bridges.loc[bridges["left_out"] != "", ["number", "agency", "left_out"]]
    sheets = {
        "Program": _program(extract),
        "Just missed": _bridge_columns(missed).join(
            missed[list(MISSED_COLUMNS)].rename(columns=MISSED_COLUMNS)
        ),
        **(_totals(extract) if extract.is_whole else {}),
        "Left out": left_out.set_axis(["Bridge", "Agency", "Reason"], axis=1),
        **_later_projects(extract),
        "About": pd.DataFrame(_facts(extract), columns=["Item", "Value"]),
    }
    file = io.BytesIO()
    label = {"Simulated": "yes"} if plan.run.simulated else {}
    write_workbook(
        {name: each.rename(columns=units.with_currency).assign(**label) for name, each in sheets.items()},
        file,
    )
    return file.getvalue()


def _bridge_columns(bridges: pd.DataFrame) -> pd.DataFrame:
    """Return where each bridge is, and its ratings."""
    area, inspected = units.unit("m²"), bridges["inspected"]
    table = bridges[list(PLACE_COLUMNS)].rename(columns=PLACE_COLUMNS)
    table[f"Deck area, {area.symbol}"] = bridges["deck_area_m2"].map(area.shown)
    table["Condition"] = bridges["condition"].str.title()
    for name in COMPONENTS:
        if name != "overall" or bridges[name].notna().any():
            table[name.title()] = bridges[name]
    table["Inspection year"] = pd.to_numeric(inspected.str[:4])
    months = [date(int(day[:4]), int(day[5:7]), 1) if len(day) > 4 else None for day in inspected]
    return table.assign(**{"Inspection month": pd.Series(months, bridges.index, object)})


def _program(extract: Extract) -> pd.DataFrame:
    plan, projects = extract.plan, extract.projects
    paid_in = sorted({year for project in projects for year in project.payments_by_year})
    rows = [
        {
            "Year": project.year,
            "Paid from": project.first_year,
            "Work": project.name,
            "Work type": project.get_kind_display(),
            "Cost ($)": project.cost,
            "Benefit ($)" if plan.benefit_is_money else "Benefit": project.benefit,
            "Basis": project.get_basis_display(),
            "Done": _day(project.work.date) if project.work else None,
            "Reason": project.reason,
            **(_appraisal(project) if plan.benefit_is_money else {}),
            **{f"Paid in {year} ($)": project.payments_by_year.get(year) for year in paid_in},
        }
        for project in projects
    ]
    work = pd.DataFrame(rows, columns=None if rows else ["Year", "Paid from", "Work", "Cost ($)"])
    facts = _bridge_columns(extract.facts_of_projects()).reset_index(drop=True)
    parts = [work.iloc[:, :2], facts.iloc[:, :3], work.iloc[:, 2:5], facts.iloc[:, 3:], work.iloc[:, 5:]]
    return pd.concat(parts, axis=1)


def _day(text: str) -> date | str:
    """A date of which only the year or the month is known stays text."""
    return date.fromisoformat(text) if text.count("-") == 2 else text


def _appraisal(project: Project) -> dict[str, str | float | None]:
    untreated = (each["life_cycle_cost"] for each in project.alternatives if not each["action"])
    treated = (each["life_cycle_cost"] for each in project.alternatives if each["action"] == project.action)
    return {
        **{f"{part.name} ($)": part.dollars for part in wording.benefit_parts(project.benefit_parts)},
        "Life-cycle cost ($)": next(treated, None),
        "Life-cycle cost with no work now ($)": next(untreated, None),
        "Cost of waiting a year ($)": project.cost_of_waiting,
        "Grant ($)": project.grant or None,
        "Contract": project.contract,
    }


def _totals(extract: Extract) -> dict[str, pd.DataFrame]:
    plan, measure = extract.plan, measure_of(extract.plan, extract.visible)
    treatments = [wording.treatment_figures(Treatment(**each)) for each in plan.policy["treatments"]]
    lists = {
        "Expected spending": (plan.result.get("expected"), EXPECTED_COLUMNS),
        "Federal measure": (list(map(asdict, measure.years)), FEDERAL_COLUMNS),
        "Federal targets": (list(map(asdict, measure.targets)), TARGET_COLUMNS),
        "Grants to seek": (plan.benefit_is_money and plan.result["too_dear"], GRANT_COLUMNS),
    }
    sheets = {
        title: pd.DataFrame(rows)[list(columns)].rename(columns=columns)
        for title, (rows, columns) in lists.items()
        if rows
    }
    return {"Years": _years(plan), **sheets, "Treatments": pd.DataFrame(treatments)}


def _later_projects(extract: Extract) -> dict[str, pd.DataFrame]:
    """Return a sheet with each bridge's probability of each treatment after the program, if it has any."""
    rows = [
        {"Bridge": number, "Agency": agency}
        | {code: round(100 * figures[0]) for code, figures in later.items()}
        for number, agency, later in extract.bridges[["number", "agency", "later_work"]].to_numpy()
        if later
    ]
    names = {each["code"]: f"{each['name']} (probability, %)" for each in extract.plan.policy["treatments"]}
    return {"Later projects": pd.DataFrame(rows).rename(columns=names)} if rows else {}


def _facts(extract: Extract) -> list[tuple[str, str | float]]:
    plan = extract.plan
    made = [("Agency", AgencySettings.current().name), ("Sources", sources(plan))]
    facts: list[tuple[str, str | float]] = [(name, value) for name, value in made if value]
    if not extract.is_whole:
        return [("Plan", str(plan)), ("Bridges", extract.description), ("Years", plan.period), *facts]
    parts = wording.benefit_parts(plan.result.get("benefit_parts", {}))
    return [
        *about(plan).items(),
        *facts,
        *((units.with_currency(f"{part.name} ($)"), part.dollars) for part in parts),
        *(("Note", note) for note in plan.result["notes"]),
        *(
            (f"Weight of {name}", value)
            if name in wording.FORMER_WEIGHTS
            else wording.labeled(Assumptions, name, value)
            for name, value in plan.policy["assumptions"].items()
        ),
    ]


def _years(plan: Plan) -> pd.DataFrame:
    years = plan.result["years"]
    columns = {"year": "Year", "budget": "Budget ($)", "spent": "Spent ($)", "backlog": "Backlog (today's $)"}
    table = pd.DataFrame(years)[list(columns)].rename(columns=columns)
    optional = {
        "status": "Status",
        "spent_on_done": "On work done ($)",
        "carried_in": "Carried in ($)",
        "grants": "Grants ($)",
    }
    for name, label in optional.items():
        if any(values := [year.get(name, 0) for year in years]):
            table[label] = values
    for kind, amounts in plan.result["spending"]["kind"].items():
        table[f"{kind} ($)"] = amounts
    for index, pot in enumerate(years[0]["pots"] if len(years[0]["pots"]) > 1 else []):
        table[f"From {pot['name']} ($)"] = [year["pots"][index]["spent"] for year in years]
    for measure, condition in plan.result["condition"].items():
        for index, name in enumerate(CLASSES):
            table[f"{name.title()}, % of {MEASURES[measure]}"] = [
                round(year[index], 1) for year in condition["plan"]
            ]
    return table
