import re
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"


def test_every_example_table_in_the_manual_imports_whole(run):
    run.load("bridge_id,year,deck\n0102,2020,6\n0215,2020,7\n")
    pages = [page.read_text(encoding="utf-8") for page in sorted(DOCS.glob("*.md"))]
    results = [
        run.load(table) for page in pages for table in re.findall(r"```csv\n(.*?)```", page, re.DOTALL)
    ]
    assert len({result["files"][0]["format"] for result in results}) == len(results) == 6
    assert all(result["changed"] and not result["rejections"] for result in results)


def test_every_link_between_pages_leads_somewhere():
    for page in [*DOCS.glob("*.md"), *DOCS.parent.glob("*.md")]:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8").lower())
                assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings], (
                    page.name
                )
