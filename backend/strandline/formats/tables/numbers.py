"""Numbers as people write them. A form that could mean two values is refused, never guessed."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from strandline.contract.arrays import BoolArray, FloatArray
from strandline.formats.tables.words import MISSING

_PLAIN = r"^[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?$"
_COMMA_GROUPED = r"^[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?$"
POINT_GROUPED = r"^[-+]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?$"
_DECIMAL_COMMA = r"^[-+]?\d*,\d+(?:[eE][-+]?\d+)?$"
_SPACED = r"[1-9]\d{0,2}(?:[\pZ'’]\d{3})+(?:[.,]\d+)?"
_SPACE_GROUPED = rf"^[-+]?{_SPACED}$"
_NUMERIC = rf"^[-+−]?(?:[\d.,]*\d\.?(?:[eE][-+]?\d+)?|{_SPACED})\pZ?%?$"

# "-" and "." stand for a missing number; here they are ready for Arrow, in the cases people type.
_MISSING = pa.array(sorted({form(token) for token in MISSING for form in (str, str.upper, str.title)} | {"NaN"}))


class NotANumberError(ValueError):
    """The cell at `index` cannot be read as one number."""

    code, reason = "not-a-number", "is not a number"
    hint = "Write the number alone, or leave the cell empty if it is unknown."

    def __init__(self, index: int) -> None:
        super().__init__(index)
        self.index = index


class DoubtfulMarkError(NotANumberError):
    code, reason = "ambiguous-number", "could have a decimal mark or a thousands separator"
    hint = "Write numbers with a decimal point and no thousands separators."


class _DoubtfulScaleError(NotANumberError):
    code, reason = "ambiguous-number", "has no percent sign, unlike others there, so its scale is unclear"
    hint = "Write every value of the column with the sign, or none."


def parse_numbers(cells: pa.Array) -> FloatArray:
    """Stripped text to float64, NaN where missing. The cells settle the decimal mark together."""
    cells = pc.if_else(pc.is_in(cells, _MISSING.cast(cells.type)), None, cells)
    try:
        values = cells.cast(pa.float64())
    except pa.ArrowInvalid:
        cells = _with_decimal_points(cells)
        if (wrong := pc.index(pc.match_substring_regex(cells, _PLAIN), False).as_py()) >= 0:
            raise NotANumberError(wrong) from None
        values = cells.cast(pa.float64())
    numbers: FloatArray = values.to_numpy(zero_copy_only=False, writable=True)
    if len(endless := np.flatnonzero(np.isinf(numbers))):
        raise NotANumberError(int(endless[0]))
    return numbers


def parse_percentages(cells: pa.Array, width: int, hundred_percent: float) -> FloatArray:
    """Like `parse_numbers`, for rows of `width` cells in which some columns are written like ``45%``."""
    signed = np.asarray(pc.match_substring_regex(cells, r"\d[ \x{a0}\x{202f}]?%$")).reshape(-1, width)
    numbers = parse_numbers(pc.replace_substring_regex(cells, r"(\d)[ \x{a0}\x{202f}]?%$", r"\1")).reshape(-1, width)
    if len(bare := np.flatnonzero(signed.any(axis=0) & ~signed & (np.abs(numbers) > 0))):
        raise _DoubtfulScaleError(int(bare[0]))
    return np.where(signed, numbers / (100 / hundred_percent), numbers).ravel()


def looks_numeric(cells: pa.Array) -> BoolArray:
    """Which stripped cells are meant as numbers, in any of the forms that are read or asked about."""
    return np.asarray(pc.match_substring_regex(cells, _NUMERIC))


def _with_decimal_points(cells: pa.Array) -> pa.Array:
    def matching(pattern: str) -> pa.Array:
        return pc.match_substring_regex(cells, pattern).fill_null(False)

    def first(mask: pa.Array) -> int:
        return int(pc.index(mask, True).as_py())

    cells = pc.replace_substring(cells, "−", "-")
    cells = pc.if_else(matching(_SPACE_GROUPED), pc.replace_substring_regex(cells, r"[^-+\d.,]", ""), cells)
    by_comma, by_point = matching(_COMMA_GROUPED), matching(POINT_GROUPED)
    as_comma = pc.or_(matching(_DECIMAL_COMMA), by_point)
    as_point = pc.or_(matching(_PLAIN), by_comma)
    only_comma, only_point = pc.and_not(as_comma, as_point), pc.and_not(as_point, as_comma)
    says_comma, says_point = first(only_comma), first(pc.and_(only_point, matching("[.,]")))
    either = pc.and_(as_comma, as_point)

    if (says_comma >= 0) == (says_point >= 0):
        # With both marks in use, or neither proven, 1,234 could be about one or about a thousand.
        doubtful = first(either if says_comma >= 0 else pc.and_(either, by_comma))
        if doubtful >= 0:
            raise DoubtfulMarkError(doubtful)
    comma_reading = pc.replace_substring(pc.replace_substring(cells, ".", ""), ",", ".")
    point_reading = pc.if_else(by_comma, pc.replace_substring(cells, ",", ""), cells)
    return pc.if_else(as_comma if says_point < 0 <= says_comma else only_comma, comma_reading, point_reading)
