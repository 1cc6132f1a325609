import re
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"


def test_every_example_table_in_the_manual_imports_whole(run):
    run.load("bridge_id,year,deck\n0102,2020,6\n0215,2020,7\n")
    pages = [
        (DOCS / f"{name}.md").read_text(encoding="utf-8") for name in ("importing", "elements", "planning")
    ]
    results = [
        run.load(table) for page in pages for table in re.findall(r"```csv\n(.*?)```", page, re.DOTALL)
    ]
    formats = ["Inspections table", "Factor table", "Element inspections", "Programme"]
    assert [result["files"][0]["format"] for result in results] == formats
    assert all(result["changed"] and not result["rejections"] and not result["notes"] for result in results)
