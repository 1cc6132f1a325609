"""Common headings for Spankeep's columns. One is taken only where nothing else could be meant."""

from assets.scale import COMPONENTS

ID = {
    "bridge_id": [
        "bridgeid", "bridge_no", "bridge_number", "structure_id", "structure_no", "structure_number",
        "nbi_number", "nbi_structure_number", "strucnum",
    ],
}  # fmt: skip
DATES = {
    "date": ["inspection_date", "date_of_inspection", "date_inspected", "insp_date"],
    "year": ["inspection_year", "year_of_inspection", "year_inspected"],
}
RATINGS = {
    name: [f"{name}_{ending}" for ending in ("rating", "condition", "cond", "condition_rating")]
    for name in COMPONENTS
}
FACTS = {
    "name": ["bridge_name", "structure_name"],
    "latitude": ["lat"],
    "longitude": ["lon", "long", "lng"],
    "year_rebuilt": ["year_reconstructed"],
    "adt": ["aadt", "average_daily_traffic"],
}
ELEMENTS = {
    "element": ["en", "element_no", "element_number"],
    "parent": ["epn", "parent_element"],
    "environment": ["env"],
    "defect": ["defect_no", "defect_number"],
    "total": ["totalqty", "total_qty", "total_quantity"],
    **{f"cs{n}": [f"cs_{n}", f"state_{n}", f"condition_state_{n}"] for n in (1, 2, 3, 4)},
}
WORK = {"work": ["treatment", "work_type", "work_done", "work_performed"]}
WORK_DATES = {"date": ["work_date", "completion_date", "date_completed"], "year": ["work_year"]}
OTHER_TABLES = {"action", "work", "element"}


def respell(keys: list[str]) -> list[str]:
    """For tables of bridges and inspections."""
    keys = _dated(_renamed(keys, ID | FACTS), DATES)
    return _renamed(keys, RATINGS) if {*COMPONENTS, *OTHER_TABLES, "facts_year"}.isdisjoint(keys) else keys


def respell_elements(keys: list[str]) -> list[str]:
    return _dated(_renamed(keys, ID | ELEMENTS), DATES)


def respell_work(keys: list[str]) -> list[str]:
    return _dated(_renamed(keys, ID | WORK), WORK_DATES)


def _dated(keys: list[str], spellings: dict[str, list[str]]) -> list[str]:
    """Beside a year or a date, another date may well mean something else."""
    return _renamed(keys, spellings) if {"year", "date", "facts_year"}.isdisjoint(keys) else keys


def _renamed(keys: list[str], spellings: dict[str, list[str]]) -> list[str]:
    present, names = set(keys), {}
    for name, others in spellings.items():
        found = present.intersection(others)
        if len(found) == 1 and name not in present:
            names[found.pop()] = name
    return [names.get(each, each) for each in keys]
