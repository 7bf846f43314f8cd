"""Methylation calls from Bismark, MethylDackel, allc, scNMT and scAge files, a block at a time."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from strandline.analyses.age.reading.methylation_dialects import Dialect
from strandline.analyses.age.reading.site_names import MAX_POSITION, Chromosomes, Keys, parse_site_names
from strandline.contract.arrays import BoolArray, FloatArray
from strandline.contract.inputs import Source
from strandline.formats.tables.columns import TextBlock, text_blocks

_WORD = pa.dictionary(pa.int32(), pa.string())
# Whole numbers are parsed as floats because R writes 100000 as 1e+05, and pandas may write 1.0.
_WHOLE = ("position", "end", "methylated_count", "unmethylated_count", "total_count")
_TYPES = {"chromosome": _WORD, "site": pa.large_string(), "context": _WORD} | dict.fromkeys(
    (*_WHOLE, "level"), pa.float64()
)
_POOL_ROWS = 2_000_000


class Calls(NamedTuple):
    """Covered CpG cytosines. A file of levels gives each site one read, split between the two counts."""

    keys: Keys
    methylated: FloatArray
    unmethylated: FloatArray

    def where(self, rows: BoolArray | Keys) -> "Calls":
        return Calls(self.keys[rows], self.methylated[rows], self.unmethylated[rows])


NO_CALLS = Calls(np.empty(0, dtype=np.int64), np.empty(0), np.empty(0))


def stream_calls(source: Source, dialect: Dialect, chromosomes: Chromosomes) -> Iterator[Calls]:
    """The file's rows in its own order, at 1-based positions, without uncovered and non-CpG rows."""
    columns = {role or f"column {at + 1}": _TYPES.get(role) for at, role in enumerate(dialect.columns)}
    scale = _Scale()
    for block in _data_blocks(source, dialect.skip_lines):
        table = block.parse(columns, expected=f"this {dialect.name} file", separator=dialect.separator)
        if not len(table):
            continue
        (rows,) = table.combine_chunks().to_batches()
        keys = _keys(rows, block, dialect, chromosomes)
        if dialect.has_counts:
            calls = Calls(keys, *_counts(rows, block))
            wanted = (calls.methylated > 0) | (calls.unmethylated > 0)
            if "context" in dialect.columns:
                wanted &= _is_cpg(rows["context"])
            yield calls if wanted.all() else calls.where(wanted)
        else:
            level = scale.fractions(rows["level"].to_numpy(), block)
            yield Calls(keys, level, 1 - level)


def _data_blocks(source: Source, skip_lines: int) -> Iterator[TextBlock]:
    """Without the lines above the data, whatever ends them, and without the quotes that R puts round names."""
    for block in text_blocks(source):
        if block.first_line == 1 and skip_lines:
            rest = re.split(rb"\r\n?|\n", block.text, maxsplit=skip_lines)[-1]
            block = TextBlock(source, rest, skip_lines + 1)
        yield replace(block, text=block.text.replace(b'"', b"")) if b'"' in block.text else block


def _whole(rows: pa.RecordBatch, role: str, block: TextBlock) -> FloatArray:
    values: FloatArray = rows[role].to_numpy(zero_copy_only=False, writable=True)
    sound = (values >= 0) & (values <= MAX_POSITION) & (values == np.floor(values))
    _refuse(
        ~sound, block, f"The {role.replace('_', ' ')} is not a whole number from 0 to {MAX_POSITION:,}.", "bad-value"
    )
    return values


def _keys(rows: pa.RecordBatch, block: TextBlock, dialect: Dialect, chromosomes: Chromosomes) -> Keys:
    if "site" in dialect.columns:
        keys = parse_site_names(rows["site"], chromosomes)
        _refuse(keys < 0, block, "The site is not named like chr9_85324737.", "bad-site")
        return keys
    positions = _whole(rows, "position", block)
    if "end" in dialect.columns:
        span = _whole(rows, "end", block) - positions
        _refuse((span < 0) | (span > 2), block, "This row does not span a single CpG.", "bad-site")
    keys = chromosomes.origins_of_column(rows["chromosome"])
    keys += positions.astype(np.int64)
    return keys + 1 if dialect.zero_based else keys


def _counts(rows: pa.RecordBatch, block: TextBlock) -> tuple[FloatArray, FloatArray]:
    methylated = _whole(rows, "methylated_count", block)
    if "total_count" not in rows.column_names:
        return methylated, _whole(rows, "unmethylated_count", block)
    unmethylated = _whole(rows, "total_count", block) - methylated
    _refuse(unmethylated < 0, block, "There are more methylated reads than reads in total.", "bad-count")
    return methylated, unmethylated


def _is_cpg(context: pa.DictionaryArray) -> BoolArray:
    words = context.dictionary.to_pylist()
    is_cpg = np.array([word.strip().upper().startswith(("CG", "CPG")) for word in words], dtype=bool)
    return is_cpg.take(np.asarray(context.indices))


class _Scale:
    """Levels are percent if any of the file's exceeds 1."""

    def __init__(self) -> None:
        self.highest = 0.0

    def fractions(self, levels: FloatArray, block: TextBlock) -> FloatArray:
        outside = ~((levels >= 0) & (levels <= 100))
        _refuse(outside, block, "The methylation level is not between 0 and 100.", "level-out-of-range")
        if 0 < self.highest <= 1:
            _refuse(levels > 1, block, "This level is in percent, but those above are fractions.", "mixed-scales")
        self.highest = max(self.highest, float(levels.max()))
        return levels / (100 if self.highest > 1 else 1)


def _refuse(wrong: BoolArray, block: TextBlock, message: str, code: str) -> None:
    if wrong.any():
        raise block.error(int(wrong.argmax()), message, code=code, hint="Give the file as the program wrote it.")


def pooled(blocks: Iterable[Calls]) -> Calls:
    """One sorted row per site, with the counts of repeated rows added up. Memory follows the distinct sites."""
    held, waiting = [NO_CALLS], 0
    for block in blocks:
        held.append(block)
        waiting += len(block.keys)
        if waiting > max(_POOL_ROWS, len(held[0].keys)):
            held, waiting = [_summed(held)], 0
    return _summed(held)


def _summed(blocks: list[Calls]) -> Calls:
    calls = Calls(*(np.concatenate(parts) for parts in zip(*blocks, strict=True)))
    calls = calls.where(np.argsort(calls.keys, kind="stable"))
    is_first = np.ones(len(calls.keys), dtype=bool)
    is_first[1:] = calls.keys[1:] != calls.keys[:-1]
    if is_first.all():
        return calls
    starts = np.flatnonzero(is_first)
    return Calls(calls.keys[starts], *(np.add.reduceat(counts, starts) for counts in calls[1:]))
