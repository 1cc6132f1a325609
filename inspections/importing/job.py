"""The import job."""

import hashlib
from dataclasses import replace
from typing import Any

import pandas as pd
from django.core.files.storage import default_storage

from assets.models import all_scales
from core.errors import Refused
from core.frames import insert_frame
from core.jobs import Context
from core.tables.reading import Remark as LineRemark
from core.tables.values import as_json
from inspections.formats.reading import Options, Reading
from inspections.importing.batch import Batch, Upload, land, pending_batch
from inspections.importing.registry import FORMATS, read_file
from inspections.models import Remark, Source

COUNTS = ("rows", "skipped", "rejected")
REPEATED = "It was imported before. To make it overrule files imported since, state a later year for it."


def run(context: Context) -> dict[str, Any]:
    with pending_batch(context) as batch:
        uploads = _read(context, batch)
        for store in dict.fromkeys(format.store for format in FORMATS.values()):
            if own := [upload for upload in uploads if FORMATS[upload.reading.format].store is store]:
                store(batch, own)
        for upload in uploads:
            _save_remarks(upload)
        for upload in uploads:
            _require_rows(upload.source.name, upload.reading)
        if not context.params.get("dry_run"):
            land(context, batch)
    files = [_describe(upload) for upload in uploads]
    totals = {count: sum(file[count] for file in files) for count in COUNTS}
    return totals | dict(batch.counts) | {"changed": batch.changed or bool(batch.on_landing), "files": files}


def _options(params: dict[str, Any]) -> Options:
    scales = all_scales()
    scale = params.get("scale", "").lower() or "nbi"
    if scale not in scales:
        raise Refused(f"There is no scale named “{scale}”. There are: {', '.join(scales)}.")
    return Options(scales, scale, params.get("agency", ""), params.get("year"), params.get("date_order", ""))


def _read(context: Context, batch: Batch) -> list[Upload]:
    options, files = _options(context.params), context.params["files"]
    seen = set(Source.objects.in_force().values_list("digest", flat=True))
    uploads = []
    for index, file in enumerate(files):
        context.progress(0.4 * index / len(files), f"Reading {file['name']}")
        with default_storage.open(file["path"]) as stored:
            raw = stored.read()
        try:
            tables = read_file(raw, file["name"], replace(options, year=file.get("year") or options.year))
        except Refused as error:
            raise Refused(f"{file['name']}: {error}") from error
        for sheet, reading in tables:
            read_as = (file["path"], sheet, reading.year, options.agency, options.scale, options.date_order)
            source = Source.objects.create(
                job=context.job,
                revision=batch.revision,
                name=(f"{file['name']}, sheet {sheet}" if len(tables) > 1 else file["name"])[:300],
                file=file["path"],
                digest=hashlib.sha256(repr(read_as).encode()).hexdigest(),
                format=reading.format,
                year=reading.year,
                census=reading.census,
                unread=reading.unread,
            )
            uploads.append(Upload(source, reading, repeat=source.digest in seen))
            if source.digest in seen:
                reading.notes.append(LineRemark(0, "", REPEATED))
            seen.add(source.digest)
            context.log(f"Read {source.name}: {reading.format}, {reading.total:,} rows.")
            if reading.rows.empty:
                _save_remarks(uploads[-1])
                _require_rows(source.name, reading)
    return sorted(uploads, key=lambda upload: (upload.source.year, upload.source.digest))


def _require_rows(name: str, reading: Reading) -> None:
    if reading.rows.empty:
        reasons = [
            f"Line {line}, {column or 'row'}: {cause}" for line, column, cause in sorted(reading.rejected)[:3]
        ]
        raise Refused(" ".join([f"{name} has no usable row, so nothing was imported.", *reasons]))


def _save_remarks(upload: Upload) -> None:
    reading = upload.reading
    for kind, remarks in (Remark.Kind.REJECTED, reading.rejected), (Remark.Kind.NOTE, reading.notes):
        frame = pd.DataFrame(sorted(remarks), columns=["line", "column", "cause"])
        frame["cells"] = _written(reading, frame["line"]) if kind == Remark.Kind.REJECTED else ""
        insert_frame(Remark, frame, source=upload.source.pk, kind=kind.value)


def _written(reading: Reading, lines: pd.Series) -> list[str]:
    """Titles and values are lists, because a database may reorder the keys of an object."""
    columns = [name for name in reading.written if name in reading.titles]
    titles, rows = [reading.titles[name] for name in columns], reading.written[columns]
    found = rows[rows.index.isin(lines)]
    cells = dict(zip(found.index, found.to_numpy().tolist(), strict=True))
    return [as_json({"titles": titles, "values": cells[line]}) if line in cells else "" for line in lines]


def _describe(upload: Upload) -> dict[str, Any]:
    reading = upload.reading
    counts = dict(zip(COUNTS, (reading.total, reading.skipped, len(reading.rejected)), strict=True))
    return {"name": upload.source.name, "format": reading.format, "year": reading.year} | counts
