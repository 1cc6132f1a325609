"""Each bridge's latest elements, in FHWA's XML. It has no place for dates, environments or defects."""

import re
from typing import IO, Any
from xml.etree import ElementTree

from django.db.models import QuerySet

from assets.states import by_name
from core.errors import Refused
from core.frames import read_frame
from inspections.elements.catalogue import STATES
from inspections.models import Element, Profile
from inspections.reconcile import standing_elements

KEY = ["bridge__agency", "bridge__number", "element", "parent"]


def write(bridges: QuerySet[Any], file: IO[bytes]) -> int:
    if bridges.filter(simulated=True).exists():
        raise Refused("Element XML cannot say that its bridges are simulated. Export a table instead.")
    in_service = Profile.objects.live().filter(bridge__in=bridges, year_retired=None).values("bridge")
    rows = read_frame(Element.objects.live().filter(bridge__in=in_service, defect=0), [*KEY, "date", *STATES])
    rows = rows.groupby([*KEY, "date"], as_index=False).sum()
    rows = rows[
        standing_elements(
            rows.assign(bridge=rows.groupby(KEY[:2]).ngroup(), year=rows["date"].str[:4].astype(int))
        )
    ]
    rows = rows.drop_duplicates(KEY, keep="last")

    file.write(b'<?xml version="1.0" encoding="UTF-8"?>\n<FHWAELEMENT>\n')
    for agency, number, element, parent, _, *quantities in rows.itertuples(index=False):
        state, record = by_name(agency), ElementTree.Element("FHWAED")
        tags = {"STATE": state.fips if state else "", "STRUCNUM": re.sub(r"[\0-\x1f]", " ", number)}
        tags |= {"EN": str(element)} | ({"EPN": str(parent)} if parent else {})
        amounts = zip(["TOTALQTY", *STATES], [sum(quantities), *quantities], strict=True)
        for tag, text in (tags | {name.upper(): f"{amount:.12g}" for name, amount in amounts}).items():
            ElementTree.SubElement(record, tag).text = text
        file.write(ElementTree.tostring(record) + b"\n")
    file.write(b"</FHWAELEMENT>\n")
    return len(rows)
