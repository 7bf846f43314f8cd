"""The quick way through a tidy table of numbers: one compiled pass over its bytes.

It gives up on anything unusual, and `number_blocks` then carries on with the general reader.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.kernels import kernel
from strandline.formats.tables.numbers import NotANumberError, parse_numbers
from strandline.formats.tables.words import TOTALS

SKIPPED, LABEL = -2, -1
"""Slots of the columns that are not numbers. A column of numbers has its place among those."""

_NEWLINE, _RETURN, _QUOTE, _POINT, _ZERO, _N, _A = b'\n\r".0NA'
_POWERS_OF_TEN = 10.0 ** np.arange(17)
# Up to 15 digits are a whole number that float64 holds exactly, so one division rounds correctly.
_EXACT_CHARACTERS = 15
# Comments, guarded formulas and a spreadsheet's totals need the general reader's rules, as decimal commas do.
_NOT_PLAIN_LABEL = rf"(?i)^[#']|\x00|^(?:{'|'.join(sorted(TOTALS))})$"


def scan(text: bytes, separator: str, slots: IntArray) -> tuple[pa.Array, FloatArray] | None:
    """The labels (row after row) and the numbers of whole lines; None unless each line is a plain row."""
    body = np.frombuffer(bytearray(text.rstrip(b"\r\n")) + b"\n", np.uint8)
    rows = np.count_nonzero(body == _NEWLINE)
    if rows * len(slots) > len(body):
        return None
    numbers = np.empty((rows, np.count_nonzero(slots >= 0)))
    spilled, ends = np.empty_like(body), np.zeros(rows * len(slots) + 1, np.int64)
    places = np.empty(rows * len(slots), np.int64)
    if (count := _scan(body, ord(separator), slots, numbers, spilled, ends, places)) < 0:
        return None
    fields = pa.LargeStringArray.from_buffers(count, pa.py_buffer(ends), pa.py_buffer(spilled))
    is_label = places[:count] == LABEL
    try:
        fields.validate(full=True)
        fields = pc.utf8_trim_whitespace(fields)
        labels, unusual = fields.filter(is_label), fields.filter(~is_label)
        if _any_match(labels, _NOT_PLAIN_LABEL) or (b"," in text and _any_match(unusual, ",")):
            return None
        numbers.ravel()[places[:count][~is_label]] = parse_numbers(unusual)
    except (pa.ArrowInvalid, NotANumberError):
        return None
    return labels, numbers


def _any_match(fields: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(fields, pattern)).as_py())


@kernel
def _scan(
    body: IntArray,
    separator: int,
    slots: IntArray,
    numbers: FloatArray,
    spilled: IntArray,
    ends: IntArray,
    places: IntArray,
) -> int:
    """Fill in the short decimals, and spill labels and all other numbers. Gives their count, or -1."""
    at = count = 0
    for row in range(len(numbers)):
        for column in range(len(slots)):
            start = at
            digits, point = 0, -1
            while True:
                byte = body[at]
                if _ZERO <= byte <= _ZERO + 9:
                    digits = digits * 10 + (byte - _ZERO)
                elif byte == _POINT and point < 0:
                    point = at
                else:
                    break
                at += 1
            end = at
            plain = (byte == separator) | (byte == _NEWLINE)
            if not plain:
                start, end, at = _field(body, start, separator)
            if at < 0 or body[at] != (separator if column < len(slots) - 1 else _NEWLINE):
                return -1
            at += 1
            slot, length = slots[column], end - start
            if slot == SKIPPED:
                continue
            if slot >= 0 and (length == 0 or (length == 2 and body[start] == _N and body[start + 1] == _A)):
                numbers[row, slot] = np.nan
            elif slot >= 0 and plain and length <= _EXACT_CHARACTERS and (length > 1 or point < 0):
                numbers[row, slot] = digits if point < 0 else digits / _POWERS_OF_TEN[end - point - 1]
            else:
                for offset in range(length):
                    spilled[ends[count] + offset] = body[start + offset]
                places[count] = LABEL if slot == LABEL else row * numbers.shape[1] + slot
                ends[count + 1] = ends[count] + length
                count += 1
    return count


@kernel(inline=True)
def _field(body: IntArray, start: int, separator: int) -> tuple[int, int, int]:
    """Where a field's text starts and ends, and where its separator should be (-1 for a stray quote)."""
    quoted = body[start] == _QUOTE
    first = start + 1 if quoted else start
    end = first
    while body[end] != _NEWLINE and body[end] != _RETURN and body[end] != _QUOTE:
        if body[end] == separator and not quoted:
            break
        end += 1
    if quoted != (body[end] == _QUOTE):
        return first, end, -1
    after = end + 1 if quoted else end
    return first, end, after + 1 if body[after] == _RETURN and body[after + 1] == _NEWLINE else after
