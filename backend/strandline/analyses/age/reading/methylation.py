"""Methylation calls in any dialect, a block of rows at a time."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from strandline.analyses.age.model.calls import Calls
from strandline.analyses.age.reading.methylation_dialects import Dialect, data_blocks
from strandline.analyses.age.reading.site_names import MAX_POSITION, origins, parse_site_names
from strandline.contract.arrays import BoolArray, FloatArray
from strandline.contract.inputs import Source
from strandline.formats.tables.columns import TextBlock
from strandline.formats.tables.typed import NAME, NUMBER, TEXT
from strandline.genome.positions import Keys
from strandline.genome.sequences import Sequences

_TYPES = {"": None, "chromosome": NAME, "kind": NAME, "site": TEXT}
"""Every other role is a number."""
_COUNTS = ("methylated", "unmethylated", "total")
_WHOLE_OF = {"fraction": 1, "percent": 100}


def stream_calls(source: Source, dialect: Dialect, chromosomes: Sequences) -> Iterator[Calls]:
    """The file's rows in its own order, at 1-based positions, without uncovered and non-CpG rows."""
    columns = {
        f"{role}_count" if role in _COUNTS else role or f"column {at}": _TYPES.get(role, NUMBER)
        for at, role in enumerate(dialect.roles, 1)
    }
    scale = _Scale()
    for block in data_blocks(source, dialect):
        table = block.parse(columns, expected=f"this {dialect.name} file", separator=dialect.separator)
        if not len(table):
            continue
        (rows,) = table.combine_chunks().to_batches()
        keys = _keys(rows, block, dialect, chromosomes)
        if dialect.has_counts:
            calls = Calls(keys, *_counts(rows, block))
            wanted = (calls.methylated > 0) | (calls.unmethylated > 0)
            if "kind" in columns:
                wanted &= _are_wanted(rows["kind"], dialect)
            yield calls if wanted.all() else calls.where(wanted)
        else:
            level = scale.fractions(rows["level"].to_numpy(), block)
            yield Calls(keys, level, 1 - level)


def _whole(rows: pa.RecordBatch, role: str, block: TextBlock) -> FloatArray:
    values: FloatArray = rows[role].to_numpy(zero_copy_only=False, writable=True)
    sound = (values >= 0) & (values <= MAX_POSITION) & (values == np.floor(values))
    _refuse(
        ~sound, block, f"The {role.replace('_', ' ')} is not a whole number from 0 to {MAX_POSITION:,}.", "bad-value"
    )
    return values


def _keys(rows: pa.RecordBatch, block: TextBlock, dialect: Dialect, chromosomes: Sequences) -> Keys:
    if "site" in rows.column_names:
        keys = parse_site_names(rows["site"], chromosomes)
        _refuse(keys < 0, block, "The site is not named like chr9_85324737.", "bad-site")
        return keys
    positions = _whole(rows, "position", block)
    if "end" in rows.column_names:
        span = _whole(rows, "end", block) - positions
        _refuse((span < 0) | (span > 2), block, "This row does not span a single CpG.", "bad-site")
    keys = origins(rows["chromosome"], chromosomes)
    keys += positions.astype(np.int64)
    return keys + 1 if dialect.zero_based else keys


def _counts(rows: pa.RecordBatch, block: TextBlock) -> tuple[FloatArray, FloatArray]:
    """Methylated and unmethylated reads, from whichever two columns the dialect has."""
    counts = {role: _whole(rows, f"{role}_count", block) for role in _COUNTS if f"{role}_count" in rows.column_names}
    if (total := counts.pop("total", None)) is None:
        return counts["methylated"], counts["unmethylated"]
    for role, whole in _WHOLE_OF.items():
        if role in rows.column_names:
            share = np.where(total > 0, rows[role].to_numpy(), 0) / whole
            message = f"The methylated {role} is not between 0 and {whole}."
            _refuse(~((share >= 0) & (share <= 1)), block, message, "level-out-of-range")
            counts["methylated"] = np.round(share * total)
    ((role, given),) = counts.items()
    _refuse(given > total, block, f"There are more {role} reads than reads in total.", "bad-count")
    return (given, total - given) if role == "methylated" else (total - given, given)


def _are_wanted(kinds: pa.DictionaryArray, dialect: Dialect) -> BoolArray:
    wanted = [bool(re.fullmatch(dialect.wanted, word.strip())) for word in kinds.dictionary.to_pylist()]
    return np.array(wanted, dtype=bool).take(np.asarray(kinds.indices))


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
