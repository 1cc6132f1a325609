"""Finding, or making, the bridge that each row is about."""

from collections import defaultdict

import pandas as pd
from django.db.models import QuerySet

from assets.models import Bridge
from core.frames import insert_frame, read_frame
from core.tables.reading import Remark
from inspections.formats.reading import Reading
from inspections.importing.registry import Batch


class Matcher:
    """Adds a `bridge` column to readings, and rejects the rows that cannot be placed."""

    def __init__(self, batch: Batch, *, rated: bool) -> None:
        """`rated` rows must be on their bridge's scale."""
        self.batch, self.rated = batch, rated
        stored = self._stored(Bridge.objects.live(batch.revision))
        self.spellings = {agency.casefold(): agency for agency in stored["agency"].unique()}
        # By number, then agency: the bridge's key (None if it is new) and scale.
        self.known: dict[str, dict[str, tuple[int | None, str]]] = defaultdict(dict)
        for key, agency, number, scale in stored.itertuples(index=False):
            self.known[number][agency] = key, scale
        self.zero_padded = {number.lstrip("0"): number for number in self.known if number.startswith("0")}

    def match(self, readings: list[Reading]) -> None:
        for reading in readings:
            agencies = reading.rows["agency"]
            spelled = {name: self.spellings.setdefault(name.casefold(), name) for name in agencies.unique()}
            reading.rows["agency"] = agencies.map(spelled).astype(str)
        self._add_named(pd.concat(reading.rows[["agency", "number", "scale"]] for reading in readings))
        for reading in readings:
            self._place(reading)
        self._create()
        for reading in readings:
            pairs = zip(reading.rows["number"].tolist(), reading.rows["agency"].tolist(), strict=True)
            reading.rows["bridge"] = pd.array(
                [self.known[number][agency][0] for number, agency in pairs], "int64"
            )

    def _stored(self, bridges: QuerySet[Bridge]) -> pd.DataFrame:
        rows = bridges.filter(simulated=self.batch.simulated)
        return read_frame(rows, ["id", "agency", "number", "scale__name"])

    def _add_named(self, rows: pd.DataFrame) -> None:
        """Rows that name their agency go first, so that the others can join them in any order of files."""
        named = rows[rows["agency"] != ""].drop_duplicates(["agency", "number"])
        alone = ~named["number"].duplicated(keep=False)
        adopted: dict[str, list[int | None]] = defaultdict(list)
        for agency, number, scale, only in named.assign(alone=alone).itertuples(index=False):
            same = self.known[number]
            if only and list(same) == [""] and same[""][1] == scale:
                same[agency] = same.pop("")
                adopted[agency].append(same[agency][0])
            same.setdefault(agency, (None, scale))

        def adopt() -> None:
            bridges = [Bridge(pk=key, agency=agency) for agency, keys in adopted.items() for key in keys]
            Bridge.objects.bulk_update(bridges, ["agency"], batch_size=200)

        if adopted:
            self.batch.on_landing.append(adopt)
            self.batch.changed = True

    def _place(self, reading: Reading) -> None:
        agencies, causes = [], []
        unpadded: dict[str, int] = {}
        for line, agency, number, scale in reading.rows[["agency", "number", "scale"]].itertuples():
            same, cause = self.known[number], ""
            if not same:
                same[""] = None, scale
            if not agency and len(same) == 1:
                (agency,) = same
            if agency not in same:
                cause = (
                    f"Several agencies have a bridge {number} ({', '.join(sorted(same))}). State the agency."
                )
            elif self.rated and same[agency][1] != scale:
                cause = f"Bridge {number} is rated on the {same[agency][1]} scale, not on {scale}."
            elif same[agency][0] is None and number in self.zero_padded:
                unpadded.setdefault(number, line)
            agencies.append(agency)
            causes.append(cause)
        reading.rows["agency"] = pd.array(agencies, str)
        reading.reject("bridge_id", pd.Series(causes, reading.rows.index, dtype=str))
        reading.notes += [
            Remark(
                line, "", f"{number} is a new bridge, not {self.zero_padded[number]}: leading zeros count."
            )
            for number, line in unpadded.items()
        ]

    def _create(self) -> None:
        new = [
            (agency, number, scale)
            for number, same in self.known.items()
            for agency, (key, scale) in same.items()
            if key is None
        ]
        revision = self.batch.revision
        frame = pd.DataFrame(sorted(new), columns=["agency", "number", "scale"])
        insert_frame(Bridge, frame, added_in=revision.pk, simulated=self.batch.simulated)
        for key, agency, number, scale in self._stored(Bridge.objects.filter(added_in=revision)).itertuples(
            index=False
        ):
            self.known[number][agency] = key, scale
        self.batch.counts["bridges_created"] += len(new)
