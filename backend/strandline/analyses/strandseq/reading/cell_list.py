"""The user's list of cells to analyse, which may name them by their files."""

from collections import defaultdict
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from strandline.contract.arrays import BoolArray, TextArray
from strandline.contract.errors import InputError, clipped, counted, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.tables.table import TextTable, name_key, read_table
from strandline.formats.tables.words import NO, YES

_NAME_HEADERS = ("cell", "cells", "cellid", "cellname", "name", "id", "file", "filename", "library")
_VERDICT_HEADERS = ("prediction", "pass1", "pass", "selected", "include", "keep", "use")
_PROCESSING_STEPS = (".bam", ".sam", ".cram", ".bed", ".mdup", ".markdup", ".dedup", ".sort", ".sorted")


def included(
    source: Source | pd.DataFrame, samples: list[str], cells: list[str], aliases: list[list[str]]
) -> list[int]:
    """The list's column that names most cells counts, with each row's sample and verdicts if it has those."""
    table, rows, keys = _read(source)
    known = {name for cell, others in zip(cells, aliases, strict=True) for name in (cell, *others)}
    column = max(range(rows.shape[1]), key=lambda at: sum(_is_known(name, known) for name in rows[:, at]))
    verdicts = [at for at, key in enumerate(keys) if key in _VERDICT_HEADERS and at != column]
    if not any(table.header) and not _is_known(rows[0, column], known) and (verdicts or keys[column] in _NAME_HEADERS):
        table = table.under_first_row()
        rows = table.text(range(len(keys)))
    has_samples = "sample" in keys and keys[column] != "sample"
    of_sample = rows[:, keys.index("sample")] if has_samples else np.full(len(rows), "", dtype=object)
    good = np.all([rows[:, column] != "", *(_says_yes(table, at) for at in verdicts)], axis=0)
    listed = list(rows[good, column])
    wanted: defaultdict[str, set[str]] = defaultdict(set)
    for name, sample in zip(listed, of_sample[good], strict=True):
        wanted[name if name in known else file_stem(name)].add(sample)
    theirs, ours = set(of_sample), set(samples)

    def is_meant(sample: str, stated: str) -> bool:
        """Plates share their cells' names, but a list may also call a sample otherwise than its reads do."""
        return stated in (sample, "") or (stated not in ours and sample not in theirs)

    kept = [
        at
        for at, cell in enumerate(cells)
        if any(is_meant(samples[at], stated) for name in (cell, *aliases[at]) for stated in wanted[name])
    ]
    if not kept:
        raise InputError(
            f"The list names {listing(listed, 3) or 'no good cell'}, but the cells are {listing(cells, 3)}.",
            code="no-cell-included",
            source=table.source,
            field="include",
            hint="Write the cells' names or their file names, one to a line.",
        )
    if unknown := [name for name in listed if not _is_known(name, known)]:
        message = f"{table.source} names {counted(len(unknown), 'cell')} that the input lacks: {listing(unknown)}."
        notify("unknown-cells", message, count=len(unknown), level="warning")
    if left_out := len(cells) - len(kept):
        notify("cells-not-included", f"Left out {counted(left_out, 'cell')} not in {table.source}.", count=left_out)
    return kept


def listed_samples(source: Source | pd.DataFrame, cells: list[str], aliases: list[list[str]]) -> list[str]:
    """What the list's column ``sample`` says of each cell, or ""."""
    _, rows, keys = _read(source)
    if "sample" not in keys:
        return [""] * len(cells)
    at = keys.index("sample")
    stated = {file_stem(name): row[at] for row in rows for name in np.delete(row, at)}
    return [
        next((stated[name] for name in (cell, *others) if name in stated), "")
        for cell, others in zip(cells, aliases, strict=True)
    ]


def _read(source: Source | pd.DataFrame) -> tuple[TextTable, TextArray, list[str]]:
    """The list, all its rows, and what would be its headings."""
    table = read_table(source, header=False)
    rows = table.text(list(range(len(table.header))))
    return table, rows, [name_key(title) for title in (table.header if any(table.header) else rows[0])]


def _says_yes(table: TextTable, column: int) -> BoolArray:
    words = [cell.casefold().removesuffix(".0") for cell in table.text(column)]
    if wrong := [row for row, word in enumerate(words) if word not in (*YES, *NO, "na", "nan", "")]:
        message = f"{clipped(table.text(column)[wrong[0]])!r} does not say whether to include this cell."
        raise table.error(message, code="bad-verdict", row=wrong[0], hint="Write 1 or 0, or yes or no.")
    return np.array([word in YES for word in words], dtype=bool)


def _is_known(name: str, known: set[str]) -> bool:
    return name in known or file_stem(name) in known


def file_stem(name: str) -> str:
    """``PE20302`` for ``bam/PE20302.sort.mdup.bam``."""
    path = PurePosixPath(PurePosixPath(name).name or "_")
    while path.suffix.lower() in (*_PROCESSING_STEPS, ".gz"):
        path = path.with_suffix("")
    return path.name
