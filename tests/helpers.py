"""Made-up files, and a way to run commands on them."""

import io
import json
import re
from datetime import date

import numpy as np
import pandas as pd
from bs4 import BeautifulSoup
from django.core.management import call_command

from core import jobs
from core.models import Job
from exchange.formats.us import fhwa

THIS_YEAR = date.today().year
METRIC = re.compile(r"m[²³⁴]|\d (m|km)\b|\bmm\b|\((m|km)\)|\b(kN|[MG]Pa|kg)\b|\b(kilo)?met(er|re)s?\b")
FHWA_ROW = dict.fromkeys(fhwa.COLUMNS, "") | {
    "state_code_001": "10",
    "record_type_005a": "1",
    "date_of_inspect_090": "621",
    "lat_016": "39093000",
    "long_017": "075313000",
    "facility_carried_007": "'MILL ROAD   '",
    "features_desc_006a": "'MILL CREEK'",
    "year_built_027": "1970",
    "structure_len_mt_049": "20",
    "deck_width_mt_052": "10.5",
    "appr_width_mt_032": "8",
    "structure_kind_043a": "3",
    "owner_022": "01",
    "deck_cond_058": "7",
    "superstructure_cond_059": "6",
    "substructure_cond_060": "7",
    "culvert_cond_062": "N",
}
SHORT_NAMES = {
    "id": fhwa.NUMBER,
    "state": fhwa.STATE,
    "date": fhwa.INSPECTED,
    **fhwa.RATINGS,
    **fhwa.FACT_ITEMS,
}


def fhwa_file(*rows):
    """Each row gives only what differs from FHWA_ROW."""
    full = [
        FHWA_ROW | {SHORT_NAMES.get(name, name): str(value) for name, value in row.items()} for row in rows
    ]
    return "".join(
        ",".join(cells) + "\r\n" for cells in [map(str.upper, FHWA_ROW), *(row.values() for row in full)]
    )


def network_table(bridges=40, last_year=THIS_YEAR - 1):
    """Inspections every other year. B000 is critical, B001 is closed, and every fifth is a culvert."""
    random, rows = np.random.default_rng(1), []
    for index in range(bridges):
        ratings, area = random.integers(5, 10, 3), int(random.integers(80, 900))
        for year in range(last_year - 8, last_year + 1, 2):
            ratings = np.maximum(ratings - (random.random(3) < 0.15), 4)
            rated = dict(zip(["deck", "superstructure", "substructure"], ratings, strict=True))
            facts = {
                "name": f"Bridge {index}",
                "year_built": 1950 + index,
                "deck_area_m2": area,
                "adt": 100 * index,
                "nhs": index % 2,
                "owner": "01" if index % 4 else "02",
                "district": "North" if index % 3 else "South",
                "status": "K" if index == 1 else "A",
                "latitude": 40 + index / 100,
                "longitude": -80 - index % 7 / 50,
            }
            if index < 2:
                rated["superstructure"] = 3
            rows.append(
                {
                    "bridge_id": f"B{index:03}",
                    "year": year,
                    **facts,
                    **({"culvert": ratings[0]} if index % 5 == 4 else rated),
                }
            )
    return pd.DataFrame(rows).to_csv(index=False, float_format="%g")


def work_off():
    """Do what the workers would: run queued jobs until there are none."""
    while job := Job.objects.filter(state="queued").order_by("pk").first():
        jobs.execute(job.pk)
        job.refresh_from_db()
        assert job.state == "done", job.error


class Commands:
    def __init__(self, folder):
        self.folder, self.files = folder, 0

    def __call__(self, *arguments):
        output = io.StringIO()
        call_command(*map(str, arguments), stdout=output)
        return output.getvalue()

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json"))

    def file(self, content, name=None):
        self.files += 1
        path = self.folder / (name or f"file-{self.files}.txt")
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def load(self, content, *options):
        return self.json("import_data", self.file(content), *options)

    def table(self, *arguments, option="--out"):
        """The file that a command writes, as text."""
        self(*arguments, option, self.folder / "out.csv")
        return pd.read_csv(self.folder / "out.csv", dtype=str, keep_default_na=False)

    def numbers(self, *arguments, option="--out"):
        self(*arguments, option, self.folder / "out.csv")
        return pd.read_csv(self.folder / "out.csv", dtype={"bridge_id": str})


def submitted(response):
    """What a browser would send from a page's first form that has named fields."""
    forms = BeautifulSoup(response.text, "html.parser").select("main form")
    data = {}
    for field in next(found for form in forms if len(found := form.select("input[name], select[name]")) > 1):
        chosen = field.select_one("option[selected]") or field.select_one("option") or field
        if field.get("type") not in ("checkbox", "radio") or field.has_attr("checked"):
            data[field["name"]] = chosen.get("value", "on" if field.has_attr("checked") else "")
    return data


def large_table(bridges, prefix="L"):
    """Enough plain rows that a job on them can be caught half way."""
    rows = (f"{prefix}{n},2022,{4 + n % 5},{1950 + n % 60},{100 + n % 900}\n" for n in range(bridges))
    return "bridge_id,year,deck,year_built,deck_area_m2\n" + "".join(rows)
