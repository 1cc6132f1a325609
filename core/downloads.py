"""Tables as downloads."""

import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from typing import IO

import pandas as pd
from django.http import FileResponse, HttpRequest

from core.tables.writing import write_csv, write_excel


def download(request: HttpRequest, name: str, parts: Iterable[pd.DataFrame]) -> FileResponse:
    """CSV, or Excel for `?format=xlsx`."""
    suffix, write = ("xlsx", write_excel) if request.GET.get("format") == "xlsx" else ("csv", write_csv)
    return attachment(f"{name}.{suffix}", partial(write, parts))


def attachment(name: str, write: Callable[[IO[bytes]], object]) -> FileResponse:
    file = tempfile.TemporaryFile()  # noqa: SIM115  The response closes it.
    write(file)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=name)
