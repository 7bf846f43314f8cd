"""Whole numbers and names as programs write them, parsed up to three times as fast as Arrow parses them.

The scanner gives exactly Arrow's answer or none: it declines signs, decimals, padding and all but ASCII.
"""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from strandline.contract.arrays import IntArray
from strandline.contract.kernels import kernel

# A column's kind; that of a whole number is the most digits that its type holds exactly.
_UNREAD, _NAME, _TEXT = 0, -1, -2
_KINDS = {
    None: _UNREAD,
    pa.dictionary(pa.int32(), pa.string()): _NAME,
    pa.string(): _TEXT,
    pa.int32(): 9,
    pa.int64(): 18,
    pa.float64(): 15,
}
_MOST_NAMES = 256
_TRIES_PER_ROW = 8
"""Where names change more than this allows, Arrow's hash table is faster than a search."""
_NEWLINE, _RETURN, _SPACE, _ZERO = b"\n\r 0"
_ONE, _STRIDE = np.uintp(1), np.uintp(32)


def scan_columns(text: bytes, columns: Mapping[str, pa.DataType | None], separator: str) -> pa.Table | None:
    """The columns that have a type, without empty lines. Only the last may be free text. None for anything unusual."""
    if not text.endswith(b"\n") or not all(kind in _KINDS for kind in columns.values()):
        return None
    kinds = np.array([_KINDS[kind] for kind in columns.values()])
    if _TEXT in kinds[:-1] or (kinds[-1] == _TEXT and separator != "\t"):
        return None
    # Room for the shortest possible lines; the pages that stay untouched cost nothing.
    values = np.empty((np.count_nonzero(kinds), len(text) // len(kinds) + 1), np.int64)
    names = np.full((len(values), _MOST_NAMES, 2), -1)
    copied = np.empty(len(text) if kinds[-1] == _TEXT else 0, np.uint8)
    if not (rows := _scan(np.frombuffer(text, np.uint8), kinds, ord(separator), values, names, copied)):
        return None

    def column(kind: pa.DataType, numbers: IntArray, places: IntArray) -> pa.Array:
        if _KINDS[kind] == _NAME:
            spelled = pa.array([text[first:stop] for first, stop in places[places[:, 0] >= 0].tolist()], pa.string())
            return pa.DictionaryArray.from_arrays(numbers.astype(np.int32), spelled, safe=False)
        if _KINDS[kind] == _TEXT:
            ends = np.concatenate([[0], numbers], dtype=np.int32)
            return pa.StringArray.from_buffers(rows, pa.py_buffer(ends), pa.py_buffer(copied[: ends[-1]]))
        return pa.array(numbers.astype(kind.to_pandas_dtype()))

    wanted = {name: kind for name, kind in columns.items() if kind is not None}
    return pa.table(list(map(column, wanted.values(), values[:, :rows], names)), list(wanted))


@kernel
def _scan(text: IntArray, kinds: IntArray, separator: int, values: IntArray, names: IntArray, copied: IntArray) -> int:
    """Returns the number of rows, or 0 at any surprise. The text ends with a newline, which stops every loop.

    A value is the number itself, where a text ends in `copied`, or a name's place in `names`, which says where each
    was first spelled. This is one function with unsigned indexes: a call or a check for each field doubles its time.
    """
    at = row = filled = np.uintp(0)
    spare_tries = _MOST_NAMES**2
    while at < len(text):
        if text[at] == _RETURN or text[at] == _NEWLINE:
            at += _ONE
            continue
        column = np.uintp(0)
        for field in range(np.uintp(len(kinds))):
            kind, first, value = kinds[field], at, 0
            if kind > 0:
                while np.uint8(text[at] - _ZERO) < 10:
                    value = 10 * value + (text[at] - _ZERO)
                    at += _ONE
                if at == first or np.intp(at - first) > kind:
                    return 0
            elif kind == _TEXT:
                # Whole strides become single instructions.
                while at + _STRIDE <= len(text):
                    unusual = False
                    for offset in range(_STRIDE):
                        unusual |= bool(np.int8(text[at + offset]) < _SPACE)
                    if unusual:
                        break
                    at += _STRIDE
                while np.int8(text[at]) >= _SPACE:
                    at += _ONE
                for offset in range(at - first):
                    copied[filled + offset] = text[first + offset]
                filled += at - first
                value = np.intp(filled)  # type: ignore[assignment]
            else:
                while np.int8(text[at]) >= _SPACE and text[at] != separator:
                    at += _ONE
            if kind == _NAME:
                # The name of the row above is tried first, and then each in turn.
                value, following = values[column, row - _ONE] if row else 0, 0
                while True:
                    if names[column, value, 0] < 0:
                        names[column, value, 0], names[column, value, 1] = first, at
                    known, letter = np.uintp(names[column, value, 0]), first
                    while letter < at and text[letter] == text[known]:
                        known, letter = known + _ONE, letter + _ONE
                    if letter == at and np.intp(known) == names[column, value, 1]:
                        break
                    if following == _MOST_NAMES or not spare_tries:
                        return 0
                    value, following, spare_tries = following, following + 1, spare_tries - 1
            last = np.intp(field) == len(kinds) - 1
            if (text[at] != _NEWLINE and text[at] != _RETURN) if last else text[at] != separator:
                return 0
            if kind != _UNREAD:
                values[column, row] = value
                column += _ONE
            at += _ONE
        row, spare_tries = row + _ONE, spare_tries + _TRIES_PER_ROW
    return np.intp(row)  # type: ignore[return-value]


def scan_cells(text: bytes, separator: str, width: int, longest: int) -> pa.Array | None:
    """Stripped cells, row after row; None unless each line has `width` of them, of up to `longest` bytes.

    Unlike Arrow's reader of CSV, this costs nothing for each column, of which there can be millions.
    """
    ends, copied = np.empty(len(text) + 2, np.int64), np.empty(len(text), np.uint8)
    count, padded = _split(np.frombuffer(text, np.uint8), ord(separator), width, ends, copied)
    if not count or np.diff(ends[: count + 1]).max() > longest:
        return None
    buffers = (pa.py_buffer(part.copy()) for part in (ends[: count + 1], copied[: ends[count]]))
    cells = pa.LargeStringArray.from_buffers(count, *buffers)
    return pc.utf8_trim_whitespace(cells) if padded else cells


@kernel
def _split(text: IntArray, separator: int, width: int, ends: IntArray, copied: IntArray) -> tuple[int, bool]:
    """The number of cells, or 0 at a line of another width; and whether any byte could be white space."""
    ends[0], padded, row_end = 0, False, width
    filled = count = np.uintp(0)
    for byte in text:
        # No branch depends on where a cell ends.
        is_end = (byte == separator) | (byte == _NEWLINE)
        copied[filled], ends[count + _ONE] = byte, filled
        filled, count = filled + np.uintp(not is_end), count + np.uintp(is_end)
        padded |= bool(np.int8(byte) <= _SPACE) & (not is_end)
        if byte == _NEWLINE:
            if np.intp(count) != row_end:
                return 0, False
            row_end += width
    return int(np.intp(count)), padded
