"""Searches and filters of a table as SQL conditions. Numbers may be typed as the table prints them."""

import re
from decimal import Decimal
from typing import Any, NamedTuple

from strandline.contract.errors import InputError, clipped
from strandline.results.manifest import ColumnEntry

_NUMBER = r"[-+]?(?:[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?|\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?|[-+]?inf"
_COMPARISON = re.compile(rf"(>=|<=|>|<|=?)\s*({_NUMBER})")
_RANGE = re.compile(rf"({_NUMBER})\s*(?:\.\.|to|-|–)\s*({_NUMBER})")
_SIGNS = str.maketrans({"−": "-", "≥": ">=", "≤": "<="})


class Condition(NamedTuple):
    sql: str
    values: list[Any]


def joined(word: str, conditions: list[Condition]) -> Condition:
    """`word` is AND or OR."""
    sql = f" {word} ".join(condition.sql for condition in conditions) or str(word == "AND")
    return Condition(f"({sql})", [value for condition in conditions for value in condition.values])


def quoted(column: ColumnEntry) -> str:
    return '"' + column.name.replace('"', '""') + '"'


def searched(columns: list[ColumnEntry], phrase: str) -> Condition:
    """Part of any text, in any case; a number; or a place such as ``chr2:8,895``."""

    def in_text(part: str) -> Condition:
        tests = [Condition(f"contains(lower({quoted(c)}), lower(?))", [part]) for c in columns if c.type == "text"]
        return joined("OR", tests)

    name, _, last = phrase.rpartition(":")
    number = _as_typed(last)
    # 007 is a name.
    if not re.fullmatch(_NUMBER, number) or re.match(r"0\d", number):
        return in_text(phrase)
    in_numbers = joined("OR", [_compared(column, "=", number) for column in columns if _holds_numbers(column)])
    return joined("OR", [in_text(phrase), joined("AND", [in_text(name), in_numbers]) if name else in_numbers])


def filtered(column: ColumnEntry, rule: str) -> Condition:
    """A field's whole text, or one of the items that it lists; for numbers, a value, a bound or a range."""
    if not _holds_numbers(column):
        field = f"CAST({quoted(column)} AS VARCHAR)"
        return Condition(f"({field} = ? OR contains(', ' || {field} || ', ', ?))", [rule, f", {rule}, "])
    if found := _COMPARISON.fullmatch(_as_typed(rule)):
        return _compared(column, found[1] or "=", found[2])
    if found := _RANGE.fullmatch(_as_typed(rule)):
        low, high = sorted(found.groups(), key=_value)
        return joined("AND", [_compared(column, ">=", low), _compared(column, "<=", high)])
    raise InputError(
        f"The filter on {column.name} is {clipped(rule)!r}, but the column holds numbers.",
        code="bad-filter",
        hint="Give a number with a decimal point, a bound such as >=10 or <0.05, or a range such as 10 to 20.",
    )


def _holds_numbers(column: ColumnEntry) -> bool:
    return column.type in ("integer", "number")


def _as_typed(text: str) -> str:
    return text.strip().lower().translate(_SIGNS)


def _value(number: str) -> Decimal:
    return Decimal(number.replace(",", ""))


def _compared(column: ColumnEntry, sign: str, number: str) -> Condition:
    """A value equals whatever is printed like it. So does a bound that has a printed number's digits, but not 0.05."""
    value, slack = _value(number), Decimal(0)
    if column.type == "number" and value.is_finite() and value:
        typed, printed = int(value.as_tuple().exponent), _last_printed_digit(value)
        if sign == "=" or (sign in (">=", "<=") and typed <= printed):
            slack = Decimal(5).scaleb(min(typed, printed) - 1)
    low, high = float(value - slack), float(value + slack)
    test = "BETWEEN ? AND ?" if sign == "=" else f"{sign} ?"
    bounds = [low, high] if sign == "=" else [low if sign[0] == ">" else high]
    return Condition(f"({quoted(column)} {test} AND NOT isnan({quoted(column)}))", bounds)


def _last_printed_digit(value: Decimal) -> int:
    """Its power of ten, by the rule of the interface's `valueText`."""
    first = value.adjusted()
    return first - 2 if not -4 <= first < 15 else min(first - 3, -2)
