"""Tables as downloads."""

import tempfile
from collections.abc import Iterable

import pandas as pd
from django.http import FileResponse, HttpRequest

from core.tables.writing import write_csv, write_excel


def download(request: HttpRequest, name: str, parts: Iterable[pd.DataFrame]) -> FileResponse:
    """CSV, or Excel for `?format=xlsx`."""
    excel = request.GET.get("format") == "xlsx"
    file = tempfile.TemporaryFile()  # noqa: SIM115  The response closes it.
    (write_excel if excel else write_csv)(parts, file)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"{name}.{'xlsx' if excel else 'csv'}")
