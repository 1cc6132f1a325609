"""The import job."""

import hashlib
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
from django.core.files.storage import default_storage

from assets.models import all_scales
from core import changes
from core.errors import Refused
from core.frames import insert_frame
from core.jobs import Context
from core.tables.reading import Remark as LineRemark
from core.tables.values import as_json
from core.tables.workbooks import is_workbook
from inspections.formats.reading import Options, Reading
from inspections.importing import mapping
from inspections.importing.batch import Batch, Upload, land, pending_batch
from inspections.importing.registry import FORMATS, Unrecognised, read_file
from inspections.models import ColumnMapping, Remark, Source

COUNTS = ("rows", "skipped", "rejected")
WRITTEN_ROWS = 100_000
REPEATED = "It was imported before. To make it overrule files imported since, state a later year for it."


def run(context: Context) -> dict[str, Any]:
    with pending_batch(context) as batch:
        try:
            uploads = _read(context, batch)
        except mapping.NeedsHelp as problem:
            return {"problem": str(problem), "tables": [problem.table]}
        for store in dict.fromkeys(format.store for format in FORMATS.values()):
            if own := [upload for upload in uploads if FORMATS[upload.reading.format].store is store]:
                store(batch, own)
        for upload in uploads:
            _save_remarks(upload)
        for upload in uploads:
            _require_rows(upload.source.name, upload.reading)
        files = [_describe(upload) for upload in uploads]
        result = {count: sum(file[count] for file in files) for count in COUNTS} | dict(batch.counts)
        result |= {
            "changed": batch.changed or bool(batch.on_landing),
            "files": files,
            "preview": batch.preview,
        }
        if context.params.get("wizard"):
            result["tables"] = [
                table for each in uploads if (table := mapping.of(each.source.name, each.reading))
            ]
        if context.params.get("dry_run"):
            return result
        if result["changed"]:
            url = context.job.get_absolute_url()  # Its first use is slow, and must not hold up the landing.
            batch.on_landing.append(partial(_remember, context, batch, uploads[0].source, result, url))
        return land(context, batch, result)


def _remember(context: Context, batch: Batch, first: Source, result: dict[str, Any], url: str) -> None:
    Source.objects.filter(pk=first.pk).update(inverse=batch.inverse)
    counts = {name.replace("_", " ").capitalize(): count for name, count in batch.counts.items() if count}
    names = ", ".join(file["name"] for file in result["files"])
    changes.record(context.job.created_by, "imported", "file", names, url=url, after=counts)


def _options(params: dict[str, Any]) -> Options:
    scales = all_scales()
    scale = params.get("scale", "").lower() or "nbi"
    if scale not in scales:
        raise Refused(f"There is no scale named “{scale}”. There are: {', '.join(scales)}.")
    saved = sorted(
        ColumnMapping.objects.order_by("-pk").values_list("columns", flat=True), key=len, reverse=True
    )
    agency, order = params.get("agency", ""), params.get("date_order", "")
    return Options(scales, scale, agency, params.get("year"), order, mappings=tuple(saved))


def _read(context: Context, batch: Batch) -> list[Upload]:
    options, files = _options(context.params), context.params["files"]
    seen = set(Source.objects.in_force().values_list("digest", flat=True))
    uploads = []
    for index, file in enumerate(files):
        context.progress(0.4 * index / len(files), f"Reading {file['name']}")
        with default_storage.open(file["path"]) as stored:
            raw = stored.read()
        try:
            own = replace(options, year=file.get("year") or options.year)
            uploads += _read_file(context, batch, file, raw, own, seen)
        except Refused as error:
            if context.params.get("wizard") and (table := mapping.peek(file["name"], raw)):
                unknown = isinstance(error.__cause__, Unrecognised)
                raise mapping.NeedsHelp("" if unknown else str(error), table) from error
            raise
    return sorted(uploads, key=lambda upload: (upload.source.year, upload.source.digest))


def _read_file(
    context: Context, batch: Batch, file: dict[str, Any], raw: bytes, options: Options, seen: set[str]
) -> list[Upload]:
    try:
        tables = read_file(raw, file["name"], options)
    except Refused as error:
        raise Refused(f"{file['name']}: {error}") from error
    uploads = []
    for sheet, reading in tables:
        read_as: tuple[Any, ...] = (
            file["path"].partition("_")[0],  # The rest tells apart copies that were uploaded at once.
            sheet,
            reading.year,
            options.agency,
            options.scale,
            options.date_order,
        )
        read_as += mapping.used(reading, options.mappings)
        digest = hashlib.sha256(repr(read_as).encode()).hexdigest()
        repeat = digest in seen
        seen.add(digest)
        source = Source.objects.create(
            job=context.job,
            revision=batch.revision,
            name=_name(file["name"], sheet, raw, len(tables))[:300],
            file=file["path"],
            format=reading.format,
            year=reading.year,
            # A repeat stores nothing, and must not stand for the file once its first import is undone.
            **{} if repeat else {"digest": digest, "census": reading.census, "unread": reading.unread},
        )
        _forget_most_cells(reading)
        uploads.append(Upload(source, reading, repeat))
        if repeat:
            reading.notes.append(LineRemark(0, "", REPEATED))
        context.log(f"Read {source.name}: {reading.format}, {reading.total:,} rows.")
        if reading.rows.empty:
            _save_remarks(uploads[-1])
            _require_rows(source.name, reading)
    return uploads


def _forget_most_cells(reading: Reading) -> None:
    """Of a national file, keep little more than its rejected rows."""
    if len(reading.written) > WRITTEN_ROWS:
        shown = reading.written.index.isin([remark.line for remark in reading.rejected])
        shown[:WRITTEN_ROWS] = True
        reading.written = reading.written[shown]


def _name(file: str, place: str, raw: bytes, tables: int) -> str:
    if is_workbook(raw):
        return f"{file}, sheet {place}" if tables > 1 else file
    return f"{file}, {place}" if place else file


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
