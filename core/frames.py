"""Moving whole tables between the database and data frames.

In a frame, numbers and flags are floats with NaN for unknown, keys are integers, and text, dates (ISO)
and JSON are strings with '' for unknown.
"""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import pandas as pd
from django.db import connection, models, transaction

from core.models import Revision, Versioned
from core.tables.values import as_json

BATCH = 2000
"""Rows a transaction: few enough that other writers never wait long, on SQLite either."""


def read_frame(rows: models.QuerySet[Any], columns: Sequence[str]) -> pd.DataFrame:
    values = rows.values_list(*columns).iterator(chunk_size=10 * BATCH)
    parts = [_typed(rows.model, pd.DataFrame([], columns=columns, dtype=object))]
    while chunk := list(islice(values, 25 * BATCH)):
        parts.append(_typed(rows.model, pd.DataFrame(chunk, columns=columns, dtype=object)))
    return pd.concat(parts, ignore_index=True)


def insert_frame(model: type[models.Model], frame: pd.DataFrame, **constants: Any) -> None:
    """Insert rows in short transactions. Columns are field names; nullable fields may be left out."""
    frame = frame.assign(**constants)
    fields = [_field(model, name) for name in frame]
    quote = connection.ops.quote_name
    names = ", ".join(quote(str(field.column)) for field in fields)
    sql = f"INSERT INTO {quote(model._meta.db_table)} ({names}) VALUES ({', '.join(['%s'] * len(fields))})"
    for start in range(0, len(frame), BATCH):
        part = frame.iloc[start : start + BATCH]
        rows = list(zip(*(_stored(field, part[field.name]) for field in fields), strict=True))
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.executemany(sql, rows)


def replace_rows(model: type[Versioned], old: pd.DataFrame, new: pd.DataFrame, revision: Revision) -> bool:
    """Make `new` take the place of `old` (which has an `id`) in a revision, touching only what differs.

    Returns whether anything did.
    """
    new = _typed(model, new)
    was, now = fingerprints(old[new.columns]), fingerprints(new)
    gone = old.loc[~was.isin(now) | was.duplicated(), "id"].tolist()
    retire_rows(model, gone, revision)
    added = new[~now.isin(was)]
    insert_frame(model, added, added_in=revision.pk)
    return bool(gone) or not added.empty


def retire_rows(model: type[Versioned], keys: list[int], revision: Revision) -> None:
    """Mark rows as replaced, except those that a revision which landed meanwhile has replaced."""
    for start in range(0, len(keys), BATCH):
        rows = model.objects.filter(pk__in=keys[start : start + BATCH])
        rows.exclude(replaced_in__in=Revision.landed()).update(replaced_in=revision)


def fingerprints(frame: pd.DataFrame) -> pd.Series:
    """A number for each row that is equal for equal rows."""
    numbers = dict.fromkeys(frame.select_dtypes(["number", "bool"]), float)
    return pd.util.hash_pandas_object(frame.astype(numbers), index=False)


def _field(model: type[models.Model], name: str) -> Any:
    *path, last = name.split("__")
    for step in path:
        model = _field(model, step).related_model
    return model._meta.get_field(last)


def _typed(model: type[models.Model], frame: pd.DataFrame) -> pd.DataFrame:
    columns = {}
    for name, values in frame.items():
        field = _field(model, name)
        if isinstance(field, models.JSONField):
            columns[name] = values.map(lambda v: v if isinstance(v, str) else as_json(v)).astype(str)
        elif isinstance(field, models.CharField | models.TextField | models.DateField):
            columns[name] = values.fillna("").astype(str)
        elif isinstance(field, models.BinaryField):
            columns[name] = values
        elif isinstance(field, models.FloatField) or field.null:
            columns[name] = values.astype(float)
        else:
            columns[name] = values.astype(bool if isinstance(field, models.BooleanField) else "int64")
    return pd.DataFrame(columns, index=frame.index)


def _stored(field: Any, values: pd.Series) -> list[Any]:
    if isinstance(field, models.JSONField):
        return [value or "{}" for value in values]
    if isinstance(field, models.DateField):
        return [value or None for value in values]
    if isinstance(field, models.BooleanField):
        values = values.astype("boolean")
    elif isinstance(field.target_field if field.is_relation else field, models.IntegerField):
        values = values.astype("Int64")
    return values.to_numpy(dtype=object, na_value=None).tolist()
