"""The names of sites, such as ``chr9_85324737``. Positions count from 1."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from strandline.contract.arrays import IntArray
from strandline.contract.kernels import kernel
from strandline.genome.positions import Keys, pack, position_of, sequence_of
from strandline.genome.sequences import Sequences

MAX_POSITION = 4_000_000_000
"""Leaves room below 2**32, so that a site moved by a few kilobases stays on its chromosome."""

_UNDERSCORE, _COLON, _ZERO, _NINE = b"_:09"


def origins(column: pa.DictionaryArray, chromosomes: Sequences) -> Keys:
    """The key of position 0 on each row's chromosome. Chromosomes are numbered as they are met."""
    return pack(chromosomes.number(column.dictionary.to_pylist(), add=True), 0).take(np.asarray(column.indices))


def parse_site_names(names: pa.Array, chromosomes: Sequences) -> Keys:
    """Keys of names like ``chr9_85324737`` or ``9:85324737``; negative for any other text."""
    if not len(names):
        return np.empty(0, dtype=np.int64)
    names = names.cast(pa.large_string())
    _, offsets, text = names.buffers()
    ends = np.frombuffer(offsets, dtype=np.int64)[names.offset : names.offset + len(names) + 1]
    positions, run_rows, run_ends, run_text = _split(ends.copy(), np.frombuffer(text or b"", dtype=np.uint8).copy())
    runs = pa.LargeStringArray.from_buffers(len(run_rows), pa.py_buffer(run_ends), pa.py_buffer(run_text))
    first = run_rows[0] if len(run_rows) else len(names)
    # A bad name's position is -1, which has every bit set already.
    positions[first:] |= np.repeat(origins(runs.dictionary_encode(), chromosomes), np.diff(run_rows, append=len(names)))
    return positions


@kernel
def _split(ends: IntArray, text: NDArray[np.uint8]) -> tuple[Keys, IntArray, IntArray, NDArray[np.uint8]]:
    """Each name's position or -1; then, for each run of one chromosome, its first row and its name."""
    rows = len(ends) - 1
    positions = np.empty(rows, np.int64)
    run_rows, run_ends, run_text = np.empty(rows, np.int64), np.empty(rows + 1, np.int64), np.empty_like(text)
    run_ends[0] = runs = begun = filled = 0
    for row in range(rows):
        start, cut = ends[row], ends[row + 1] - 1
        position, scale = 0, 1
        while cut > start and _ZERO <= text[cut] <= _NINE and scale < 10**10:
            position += (text[cut] - _ZERO) * scale
            scale *= 10
            cut -= 1
        if scale == 1 or position > MAX_POSITION or cut == start or (text[cut] != _UNDERSCORE and text[cut] != _COLON):
            positions[row] = -1
            continue
        positions[row] = position
        length, shared = cut - start, 0
        while length == filled - begun and shared < length and text[start + shared] == run_text[begun + shared]:
            shared += 1
        if shared < length:
            for at in range(length):
                run_text[filled + at] = text[start + at]
            begun, filled = filled, filled + length
            run_rows[runs], run_ends[runs + 1] = row, filled
            runs += 1
    return positions, run_rows[:runs], run_ends[: runs + 1], run_text[:filled]


def site_names(keys: Keys, chromosomes: list[str]) -> pa.Array:
    """Names as scAge matches them: numbered and sex chromosomes get the prefix ``chr``."""
    spelled = [f"chr{name}" if re.fullmatch(r"\d+|[XYM]|MT", name) else name for name in chromosomes]
    prefixes = pa.array(spelled, pa.string()).take(sequence_of(keys))
    return pc.binary_join_element_wise(prefixes, pa.array(position_of(keys)).cast(pa.string()), "_")
