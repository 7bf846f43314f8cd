"""Find the rows on one page of a sorted table, without sorting millions of others."""

import math
from dataclasses import dataclass
from typing import Any

import duckdb

NEAR_AN_END = 5_000
"""Up to this many rows, DuckDB keeps only the best ones as it reads."""
SAMPLE = 20_000


@dataclass(frozen=True)
class Keys:
    """A query, with its values, that gives each row's sort `key` and its `place` in the stored table."""

    database: duckdb.DuckDBPyConnection
    query: str
    values: list[Any]

    def ask(self, query: str, *values: Any) -> list[tuple[Any, ...]]:
        return self.database.execute(f"WITH keys AS ({self.query}) {query}", [*self.values, *values]).fetchall()


def sorted_places(keys: Keys, ranks: range, total: int, descending: bool) -> list[int]:
    """The places of the rows with these ranks. Missing keys come last, and equal ones keep their stored order."""
    if not ranks:
        return []
    direction, reverse = ("DESC", "ASC") if descending else ("ASC", "DESC")
    order, skipped, step = f"key {direction} NULLS LAST, place", ranks.start, 1
    if total - ranks.stop < min(ranks.start, NEAR_AN_END):
        order, skipped, step = f"key {reverse} NULLS FIRST, place DESC", total - ranks.stop, -1
    elif ranks.start > NEAR_AN_END:
        # Keeping the best hundred thousand rows as they pass is ten times slower than sorting them.
        keys.database.execute("SET disabled_optimizers = 'top_n'")
        if places := _bracketed(keys, ranks, total, descending):
            return places
    rows = keys.ask(f"SELECT place FROM keys ORDER BY {order} LIMIT ? OFFSET ?", len(ranks), skipped)
    return [place for (place,) in rows][::step]


def _bracketed(keys: Keys, ranks: range, total: int, descending: bool) -> list[int] | None:
    """Sort only the rows between two keys that a sample puts on either side of the page (Floyd and Rivest, 1975).

    None if the page is not wholly between them, as among missing keys. Chance decides only that, never the rows.
    """
    direction, before = ("DESC", ">") if descending else ("ASC", "<")
    sample = keys.ask(f"SELECT key FROM keys WHERE random() < ? ORDER BY key {direction} NULLS LAST", SAMPLE / total)
    if not sample:
        return None
    # Five standard deviations of a rank in the sample.
    margin, share = math.ceil(2.5 * math.sqrt(len(sample))), len(sample) / total
    (first,) = sample[max(0, int(ranks.start * share) - margin)]
    (last,) = sample[min(len(sample) - 1, int(ranks.stop * share) + margin)]
    ((earlier,),) = keys.ask(f"SELECT count(*) FROM keys WHERE key {before} ?", first)
    if earlier > ranks.start:
        return None
    between = f"key BETWEEN ? AND ? ORDER BY key {direction}, place LIMIT ? OFFSET ?"
    bounds = (last, first) if descending else (first, last)
    rows = keys.ask(f"SELECT place FROM keys WHERE {between}", *bounds, len(ranks), ranks.start - earlier)
    return [place for (place,) in rows] if len(rows) == len(ranks) else None
