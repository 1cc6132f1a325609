"""Storing imported element records."""

import numpy as np
import pandas as pd

from assets.facts import FACTS, TEXT_FACTS
from assets.scale import COMPONENTS
from core.frames import read_frame, replace_rows
from inspections.elements.catalogue import STATES
from inspections.importing import bridges
from inspections.importing.registry import Batch, Upload
from inspections.models import Element

KEY = ["bridge", "date", "element", "parent"]
COLUMNS = [*KEY, *STATES, "source_year"]


def store(batch: Batch, uploads: list[Upload]) -> None:
    """Each row also says that its bridge exists, which makes a bridge that the inventory lacks."""
    nothing_else = {name: "" if name in TEXT_FACTS else np.nan for name in FACTS} | dict.fromkeys(
        [*COMPONENTS, "custom"], ""
    )
    for reading in (upload.reading for upload in uploads):
        reading.rows = reading.rows.assign(inspected=reading.rows["date"], date="", **nothing_else)
    bridges.store(batch, uploads, rated=False)

    fresh = [upload.reading for upload in uploads if not upload.repeat]
    parts = [each.rows.assign(date=each.rows["inspected"], source_year=each.year) for each in fresh]
    agencies = {agency for part in parts for agency in part["agency"].unique()}
    old = read_frame(Element.objects.live().filter(bridge__agency__in=[*agencies, ""]), ["id", *COLUMNS])
    new = pd.concat([old[COLUMNS], *(part[COLUMNS] for part in parts)], ignore_index=True)
    new = new.sort_values("source_year", kind="stable").drop_duplicates(KEY, keep="last")
    batch.changed |= replace_rows(Element, old, new, batch.revision)
    batch.counts["elements_created"] = len(new) - len(old)
