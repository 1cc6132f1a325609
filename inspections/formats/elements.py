"""Element inspections: FHWA's XML, and a table with a row for each element."""

import re
from typing import Any
from xml.sax import ContentHandler, SAXParseException

import numpy as np
import pandas as pd
from defusedxml import DefusedXmlException, sax

from assets import states
from core.errors import Refused
from core.tables import values
from core.tables.reading import MAX_ROWS, Layout, Table
from inspections.elements.catalogue import STATES
from inspections.formats.reading import Options, Reading, because
from inspections.formats.table import read_dates, read_identity

LAYOUT = Layout("Element inspections", lambda keys: {"bridge_id", "element", *STATES} <= set(keys))
EXPECTS = "elements, as FHWA's XML or a table with bridge_id, element and cs1 to cs4"
TAGS = {"STATE": "state", "STRUCNUM": "bridge_id", "EN": "element", "EPN": "parent", "TOTALQTY": "total"}
TAGS |= {name.upper(): name for name in STATES}
KEY = ["date", "element", "parent"]
MAX_DEPTH, MAX_ELEMENT, MAX_QUANTITY = 20, 99_999, 1e9


class _Records(ContentHandler):
    """Collects each FHWAED record with its line."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[dict[str, Any]] = []
        self._open: list[str] = []
        self._text: list[str] = []

    def setDocumentLocator(self, locator: Any) -> None:
        self._where = locator

    def startElement(self, name: str, attrs: Any) -> None:
        tag = name.rpartition(":")[2].upper()
        if not self._open and tag != "FHWAELEMENT":
            raise Refused(f"It is XML, but its root is <{name[:40]}>, not FHWA's <FHWAELEMENT>.")
        if len(self._open) >= MAX_DEPTH or len(self.rows) > MAX_ROWS:
            raise Refused(f"It is past the limit of {MAX_DEPTH} levels or {MAX_ROWS:,} records.")
        if tag == "FHWAED":
            self.rows.append({"line": self._where.getLineNumber()})
        self._open.append(tag)
        self._text = []

    def characters(self, content: str) -> None:
        self._text.append(content)

    def endElement(self, name: str) -> None:
        tag = self._open.pop()
        if tag in TAGS and self._open[-1] == "FHWAED":
            self.rows[-1][TAGS[tag]] = "".join(self._text).strip()


def is_xml(raw: bytes) -> bool:
    return re.match(rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\0\s]*<\0?[?!A-Za-z]", raw[:200]) is not None


def xml_table(raw: bytes, year: int | None) -> Table:
    """The XML as an element table. Records that share a line are told apart by their position."""
    records = _Records()
    try:
        sax.parseString(raw, records, forbid_dtd=True)
    except SAXParseException as error:
        raise Refused(f"The XML is broken at line {error.getLineNumber()}: {error.getMessage()}.") from error
    except (DefusedXmlException, LookupError, ValueError) as error:
        raise Refused("The XML has a DOCTYPE or an encoding that is not accepted.") from error
    if not year:
        raise Refused("Element XML holds no date. State the year of the file (--year).")
    cells = pd.DataFrame(records.rows, columns=["line", *TAGS.values()])
    lines = cells.pop("line").astype("int64")
    cells = cells.fillna("").astype(str).set_axis(lines if lines.is_unique else lines.index + 1)
    titles = {name: tag for tag, name in TAGS.items()}
    return Table(LAYOUT, "", ",", titles, cells.assign(year=str(year)))


def read(table: Table, options: Options) -> Reading:
    reading, cells = Reading.of(table), table.cells
    if cells.empty:
        return reading
    if federal := table.titles.get("bridge_id") == "STRUCNUM":
        agency, causes = values.parse_each(cells["state"], states.code_for_fips, "")
        reading.reject("state", causes)
        cells = cells.assign(agency=agency.astype(str))
    read_identity(reading, cells, options)
    read_dates(reading, cells, options)
    cells = cells.reindex(reading.rows.index, columns=["element", "parent", "total", *STATES], fill_value="")
    mark = values.decimal_mark((cells[name] for name in ["total", *STATES]), table.separator)

    for name in cells:
        whole = name in KEY

        def parse(text: str, whole: bool = whole) -> float:
            value, most = values.number(text, mark, whole=whole), MAX_ELEMENT if whole else MAX_QUANTITY
            if not 0 <= value <= most:
                raise ValueError(f"is not between 0 and {most:.0f}")
            return value

        parsed, causes = values.parse_each(cells[name], parse)
        reading.rows[name] = parsed.astype(float)[reading.rows.index]
        reading.reject(name, causes)
    rows = reading.rows = reading.rows.fillna(dict.fromkeys(["element", "parent", *STATES], 0))
    total = rows[STATES].sum(axis=1)
    reading.reject("element", because(rows["element"] == 0, "The element number is missing."))
    reading.reject("total", because(total == 0, "The element has no quantity."))
    wrong = rows["total"].notna() & ~np.isclose(total, rows["total"], rtol=1e-9, atol=0.01)
    reading.reject(
        "total",
        because(
            wrong, "The four states add up to " + total.map("{:g}".format).astype(str) + ", not to the total."
        ),
    )
    reading.skip(reading.rows.duplicated())
    repeated = reading.rows.duplicated(["agency", "number", *KEY])
    reading.reject("element", because(repeated, "An earlier row has other quantities for this element."))
    reading.rows = reading.rows.assign(scale=options.scale, federal=federal, environment=0, defect=0)
    return reading
