"""Pages of a stored table, sorted and searched by DuckDB without loading the table."""

import math
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import duckdb

from strandline.contract.errors import InputError, clipped, listing
from strandline.results.filters import filtered, joined, quoted, searched
from strandline.results.manifest import ColumnEntry
from strandline.results.naming import name_column
from strandline.results.result import Result
from strandline.results.sorting import Keys, sorted_places

# DuckDB would take a folder such as lab=smith for a partition, and add it as a column.
_STORED = "read_parquet(?, file_row_number = true, hive_partitioning = false)"


@dataclass(frozen=True)
class Page:
    total: int
    """Rows that pass the search and the filters."""
    columns: list[str]
    rows: list[list[Any]]
    row_numbers: list[int]
    """Each row's place in the stored table, from 0, which is how figures refer to it."""


def page(
    result: Result,
    table: str,
    *,
    offset: int = 0,
    limit: int = 100,
    sort: str | None = None,
    descending: bool = False,
    search: str = "",
    filters: Mapping[str, str] | None = None,
) -> Page:
    """See `filters` for what `search` and each column's filter may be."""
    path = str(result.table_path(table))
    entry = result.tables[table]
    conditions, values = _conditions(entry.columns, search, filters or {})
    key = "file_row_number" if sort is None else quoted(_column(entry.columns, sort))
    with _connection() as database:
        total = entry.rows
        if conditions:
            (total,) = database.execute(f"SELECT count(*) FROM {_STORED} {conditions}", [path, *values]).fetchall()[0]
        if conditions or sort is not None:
            # Sorting row numbers alone, and then fetching those rows, moves far less than sorting whole rows.
            keys = Keys(
                database, f"SELECT {key} AS key, file_row_number AS place FROM {_STORED} {conditions}", [path, *values]
            )
            numbers = sorted_places(keys, range(total)[offset : offset + limit], total, descending and sort is not None)
        else:
            numbers = list(range(offset, min(offset + limit, total)))
        wanted = ", ".join(map(str, numbers or [-1]))
        query = f"SELECT * FROM {_STORED} WHERE file_row_number IN ({wanted})"
        found = {row[-1]: row[:-1] for row in database.execute(query, [path]).fetchall()}
    rows = [[_json_safe(value) for value in found[number]] for number in numbers]
    return Page(total, [column.name for column in entry.columns], rows, numbers)


def labelled_values(
    result: Result, table: str, column: str, about: Sequence[str] = (), *, search: str = "", limit: int = 50
) -> list[tuple[str, str]]:
    """A column's values in order of first appearance, each with its label. `search` looks in both.

    The label is the value's name (see `naming`), or else is made of the columns `about`, or else is the value.
    """
    path, columns = str(result.table_path(table)), result.tables[table].columns
    if name_column(column) in result.tables[table].column_names:
        about = [name_column(column)]
    value, *words = (f"CAST({quoted(_column(columns, name))} AS VARCHAR)" for name in [column, *about])
    parts = ", ".join(f"nullif({word}, '')" for word in words) or "''"
    query = (
        f"SELECT value, arg_min(label, place) FROM (SELECT {value} AS value, concat_ws(' · ', {parts}) AS label, "
        f"file_row_number AS place FROM {_STORED}) "
        "WHERE value IS NOT NULL AND contains(lower(label || ' ' || value), lower(?)) "
        "GROUP BY 1 ORDER BY bool_or(value = ?) DESC, min(place) LIMIT ?"
    )
    with _connection() as database:
        found = database.execute(query, [path, search, search, limit]).fetchall()
    return [(value, label or value) for value, label in found]


def distinct_values(result: Result, table: str, column: str, *, search: str = "", limit: int = 50) -> list[str]:
    return [value for value, _ in labelled_values(result, table, column, search=search, limit=limit)]


@contextmanager
def _connection() -> Iterator[duckdb.DuckDBPyConnection]:
    with tempfile.TemporaryDirectory(prefix="strandline-sort-") as spill:
        settings: dict[str, Any] = {
            "threads": 2,
            "memory_limit": "512MB",
            "temp_directory": spill,
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
        }
        with duckdb.connect(config=settings) as database:
            yield database


def _conditions(columns: list[ColumnEntry], search: str, filters: Mapping[str, str]) -> tuple[str, list[Any]]:
    tests = [searched(columns, search)] if search else []
    tests += [filtered(_column(columns, name), rule) for name, rule in filters.items()]
    sql, values = joined("AND", tests)
    return f"WHERE {sql}" if tests else "", values


def _column(columns: list[ColumnEntry], name: str) -> ColumnEntry:
    for column in columns:
        if column.name == name:
            return column
    raise InputError(
        f"This table has no column {clipped(name)!r}.",
        code="unknown-column",
        hint=f"It has {listing((column.name for column in columns), 30)}.",
    )


def _json_safe(value: Any) -> Any:
    if isinstance(value, list):
        return [_json_safe(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value
