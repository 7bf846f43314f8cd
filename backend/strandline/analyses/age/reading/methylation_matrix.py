"""Bulk methylation levels as one table: samples by sites, as scAge takes it, or sites by samples."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from strandline.analyses.age.reading.site_names import parse_site_names
from strandline.contract.arrays import BoolArray, FloatArray, IntArray, TextArray
from strandline.contract.errors import InputError, clipped, counted, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.tables.matrix import NumberBlock, column_contents, number_blocks
from strandline.formats.tables.scales import look_like_fractions
from strandline.formats.tables.table import TextTable, stream_table
from strandline.formats.tables.words import CHROMOSOME_HEADINGS, TOTALS
from strandline.genome.positions import Keys, position_of
from strandline.genome.sequences import Sequences

# A short number must follow what looks like a chromosome, or a column such as batch_2 would be taken for a site.
_SITE = r"(?i)^((chr|scaffold|contig)\S*|\d+[a-z]?|[xyzwm]|mt|[ivx]+|\S+\.\d)[_:]\d+$|^\S+[_:]\d{5,}$"
_SURE_SITE = r"(?i)^((chr|scaffold|contig)\S*[_:]\d+|(\d+|[xy]|\S+\.\d)[_:]\d{5,})$"
_SUMMARIES = TOTALS | {"median"}
_ABOUT_SITES = (*CHROMOSOME_HEADINGS, "pos", "position", "start", "end", "strand")
_MOST_LABELS = 20


@dataclass(frozen=True)
class LevelMatrix:
    chromosomes: list[str]
    keys: Keys
    levels: FloatArray
    """Shape (sites, samples), from 0 to 1; NaN is missing."""
    samples: TextTable
    """One row per sample, with every column that is not a site."""
    whole: bool
    """False if only the start of the file was read."""
    has_every_sample: bool
    """The header names them."""


class _Read(NamedTuple):
    names: pa.Array
    levels: FloatArray
    samples: TextTable
    whole: bool


def read_level_matrix(source: Source | pd.DataFrame, head: TextTable, *, start_only: bool = False) -> LevelMatrix:
    """`head` is the table's `read_head`."""
    header = pa.array(head.header, pa.large_string())
    _, words = column_contents(head)
    likeness = {at: _likeness_to_sites(head.arrow(at)) for at in [0, *np.flatnonzero(words)[:_MOST_LABELS].tolist()]}
    site = max(likeness, key=likeness.__getitem__)
    across, down = _likeness_to_sites(header), likeness[site]
    if not len(head) or max(across, down)[1] < 0:
        raise head.error(
            "Neither the header nor any column names sites like chr9_85324737."
            if len(head)
            else "The table has a header but no rows.",
            code="not-a-matrix",
            hint="Give a matrix of samples and sites, or one methylation file for each sample with a sheet of ages.",
        )
    most = 1 if start_only else None
    if down > across:
        read = _site_rows(source, head, site, _sample_columns(head, site, words), most)
    else:
        read = _site_columns(source, head, header, most)
    read = _without_summaries(read)
    chromosomes = Sequences()
    keys = parse_site_names(read.names, chromosomes)
    for wrong, fault, code in (
        (keys < 0, "lies past the end of any chromosome", "bad-site"),
        (pd.Index(keys).duplicated(), "occurs twice", "repeated-site"),
    ):
        if wrong.any():
            site = clipped(read.names[int(wrong.argmax())].as_py())
            raise InputError(f"The site {site} {fault}.", code=code, source=head.source, hint="Remove it.")
    if others := [name for name in read.samples.header[1:] if name and not name.lower().startswith("age")]:
        notify("not-sites", f"{head.source}: not read as sites: {listing(others)}.", count=len(others))
    _as_fractions(read.levels, head.source)
    return LevelMatrix(chromosomes.names, keys, read.levels, read.samples, read.whole, has_every_sample=down > across)


def _without_summaries(read: _Read) -> _Read:
    """A spreadsheet's row of totals is no sample, and would make all levels look like percent."""
    names: list[str] = read.samples.text(0).tolist() if read.samples.header else []
    found = [at for at, name in enumerate(names) if name.casefold().rstrip("s:") in _SUMMARIES]
    if not found:
        return read
    message = f"{read.samples.source}: left out {listing(names[at] for at in found)}, as a summary of the samples."
    notify("summary-rows", message, count=len(found))
    kept = np.delete(np.arange(len(names)), found)
    return read._replace(levels=read.levels[:, kept], samples=read.samples.take(kept))


def _are_sites(names: pa.Array) -> BoolArray:
    return np.asarray(pc.match_substring_regex(names, _SITE), dtype=bool)


def _likeness_to_sites(names: pa.Array) -> tuple[bool, int]:
    """Samples may be named like sites (liver_20190304, 12_3), but not after a chromosome and far along it."""
    sites = names[:1000].filter(_are_sites(names[:1000]))
    keys = parse_site_names(sites, Sequences())
    sure = np.asarray(pc.match_substring_regex(sites, _SURE_SITE), dtype=bool)
    return bool(sure.any()), int(position_of(keys[keys >= 0]).max(initial=-1))


def _site_columns(source: Source | pd.DataFrame, head: TextTable, header: pa.Array, most: int | None) -> _Read:
    is_site = _are_sites(header)
    sites, others = np.flatnonzero(is_site).tolist(), np.flatnonzero(~is_site).tolist()
    stream = number_blocks(source, head, others, sites, ahead=most is None)
    blocks = list(islice(stream, most))
    for block in blocks:
        _check_range(block.numbers, block.lines, head, sites)
    lines = np.concatenate([block.lines for block in blocks])
    text = [[cell for block in blocks for cell in block.labels[at].to_pylist()] for at in range(len(others))]
    samples = _described(head, [head.header[column] for column in others], np.array(text, dtype=object), lines)
    levels = np.concatenate([block.numbers for block in blocks]).T
    return _Read(header.filter(is_site), levels, samples, whole=next(stream, None) is None)


def _sample_columns(head: TextTable, site: int, words: BoolArray) -> list[int]:
    named = [column for column, name in enumerate(head.header) if name and column != site]
    about = {*head.matches(*_ABOUT_SITES), *np.flatnonzero(words).tolist()}
    if skipped := [head.header[column] for column in named if column in about]:
        notify("other-columns", f"{head.source}: not read as samples: {listing(skipped)}.", count=len(skipped))
    if not (samples := [column for column in named if column not in about]):
        raise head.error("There are no levels beside the sites.", code="not-a-matrix", hint="Add a column per sample.")
    return samples


def _site_rows(
    source: Source | pd.DataFrame, head: TextTable, site: int, columns: list[int], most: int | None
) -> _Read:
    try:
        blocks = number_blocks(source, head, [site], columns, ahead=most is None)
        return _joined(map(_apart_from_numbers, blocks), head, columns, most)
    except InputError as error:
        if error.code != "not-a-number":
            raise
    # Words are no fault in a row that describes the samples, such as their tissue.
    return _joined((_apart_from_text(table, site, columns) for table in stream_table(source)), head, columns, most)


class _Rows(NamedTuple):
    sites: NumberBlock
    others: TextArray
    """The rows that are not sites, each with its name first."""
    other_lines: IntArray


def _apart_from_numbers(block: NumberBlock) -> _Rows:
    (names,) = block.labels
    is_site = _are_sites(names)
    others = np.column_stack([np.array(names.filter(~is_site).to_pylist(), dtype=object), block.numbers[~is_site]])
    sites = NumberBlock([names.filter(is_site)], block.numbers[is_site], block.lines[is_site])
    return _Rows(sites, others.astype(str).astype(object), block.lines[~is_site])


def _apart_from_text(table: TextTable, site: int, columns: list[int]) -> _Rows:
    is_site = _are_sites(table.arrow(site))
    sites, others = table.take(np.flatnonzero(is_site)), table.take(np.flatnonzero(~is_site))
    levels = NumberBlock([sites.arrow(site)], sites.numbers(columns, hundred_percent=1), sites.lines)
    return _Rows(levels, others.text([site, *columns]), others.lines)


def _joined(stream: Iterator[_Rows], head: TextTable, columns: list[int], most: int | None) -> _Read:
    parts = list(islice(stream, most))
    for part in parts:
        _check_range(part.sites.numbers, part.sites.lines, head, columns)
    ids = np.array(["sample", *(head.header[column] for column in columns)], dtype=object)
    text = np.vstack([ids, *(part.others for part in parts)])
    lines = np.concatenate([part.other_lines for part in parts])
    age_line = next(
        (line for line, name in zip(lines, text[1:, 0], strict=True) if "age" in name.lower()), head.header_line
    )
    return _Read(
        pa.concat_arrays([part.sites.labels[0].cast(pa.large_string()) for part in parts]),
        np.concatenate([part.sites.numbers for part in parts]),
        _described(head, text[:, 0], text[:, 1:], np.full(len(columns), age_line)),
        whole=next(stream, None) is None,
    )


def _described(head: TextTable, names: Iterable[str], text: TextArray, lines: IntArray) -> TextTable:
    """`text` has a row for each of the `names` and a column for each sample."""
    return replace(head, header=list(names), lines=lines, cells=pa.array(text.T.ravel(), pa.large_string()))


def _check_range(levels: FloatArray, lines: IntArray, head: TextTable, columns: Sequence[int]) -> None:
    if (outside := (levels < 0) | (levels > 100)).any():
        row, at = np.argwhere(outside)[0]
        raise InputError(
            f"The level in column {clipped(head.header[columns[at]])!r} is {levels[row, at]:g}, "
            "but methylation lies between 0 and 1 (or 0 and 100).",
            code="level-out-of-range",
            source=head.source,
            line=lines[row],
            hint="Give levels, not counts or M-values, and leave a missing one empty.",
        )


def _as_fractions(levels: FloatArray, source: str) -> None:
    """If any level exceeds 1, all are percent."""
    highest = np.fmax.reduce(levels, axis=0, initial=0)
    if highest.max(initial=0) <= 1:
        return
    low = np.flatnonzero((highest > 0) & (highest <= 1))
    if len(low) > np.count_nonzero(highest > 1):
        raise InputError(
            f"Most samples have levels from 0 to 1, but those of sample number "
            f"{listing(np.flatnonzero(highest > 1) + 1)} reach {highest.max():g}.",
            code="mixed-scales",
            source=source,
            hint="Correct those levels, or put all samples on one scale.",
        )
    if look_like_fractions(highest, np.count_nonzero(levels > 0, axis=0)).any():
        raise InputError(
            f"Most samples are in percent, but no level exceeds 1 in sample number {listing(low + 1)}.",
            code="mixed-scales",
            source=source,
            hint="Put all samples on one scale. If these are in percent too, divide the whole matrix by 100.",
        )
    levels /= 100
    notify("percent-levels", f"{source}: some levels exceed 1, so all were read as percent.")
    if len(low):
        notify(
            "mixed-scales",
            f"{source}: no level exceeds 1% in {counted(len(low), 'sample')} (number {listing(low + 1)}). "
            "If those are fractions, put all samples on one scale and run again.",
            count=len(low),
            level="warning",
        )
