"""The column of ages in a sheet or a matrix, and their unit."""

import re
from typing import NamedTuple

import numpy as np

from strandline.analyses.age.model.settings import UNITS, Unit
from strandline.contract.arrays import FloatArray
from strandline.contract.errors import clipped, listing
from strandline.contract.notices import notify
from strandline.formats.tables.table import TextTable

_AGE_UNIT_NAMES = ("age unit", "age units")
_DAYS = {"days": 1, "weeks": 7, "months": 365.25 / 12, "years": 365.25}
_UNIT_WORDS = ("d|days?", "w|wks?|weeks?", "m|mos?|months?", "y|yrs?|years?", "passages?")


class KnownAges(NamedTuple):
    ages: FloatArray
    """One for each row of the table; NaN where unknown."""
    unit: Unit | None
    column: str


def known_ages(table: TextTable, chosen: str | None, unit: Unit | None) -> KnownAges | None:
    """A table's ages in `unit`, and their unit if either the caller or the table gives it."""
    column = _age_column(table, unit) if chosen is None else table.require(chosen, field="age_column")
    if column is None:
        return None
    ages, units = table.numbers(column), _units_of(table, column)
    stated = [own for own in UNITS if own in units]
    if unit is None and not stated:
        return KnownAges(ages, None, table.header[column])
    unit, name = unit or stated[0], table.header[column]
    if not stated:
        notify("age-unit", f"{table.source}: the ages in {name!r} were taken to be in {unit}.")
    for own in (own for own in stated if own != unit):
        if own not in _DAYS or unit not in _DAYS:
            message = f"The column {name!r} is in {own}, which cannot be turned into {unit}."
            raise table.error(message, code="unit-mismatch", field="age_column", hint="Choose another column.")
        notify("ages-converted", f"{table.source}: the ages in {name!r} were turned from {own} into {unit}.")
        ages = np.where([found == own for found in units], ages * _DAYS[own] / _DAYS[unit], ages)
    return KnownAges(ages, unit, name)


def _units_of(table: TextTable, column: int) -> list[Unit | None]:
    """Each age's unit: the one in the column's name, or else the one in a column of units."""
    named = _unit_in(table.header[column])
    if named or (beside := table.find(*_AGE_UNIT_NAMES, "unit", "units")) is None:
        return [named] * len(table)
    cells = table.text(beside)
    units = [_unit_in(cell) for cell in cells]
    stated = {unit for unit in units if unit}
    # A column called just "unit" may be about something else.
    if stated or beside in table.matches(*_AGE_UNIT_NAMES):
        for row in np.flatnonzero(~np.isnan(table.numbers(column))).tolist():
            if not units[row] and (cells[row] or len(stated) > 1):
                message = f"The unit is {clipped(cells[row])!r}." if cells[row] else "This age has no unit."
                raise table.error(message, code="unit-mismatch", row=row, hint=f"Write one of {', '.join(UNITS)}.")
    # People often write a column's only unit just once.
    return [stated.pop()] * len(table) if len(stated) == 1 else units


def _words(name: str) -> list[str]:
    return re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _unit_in(name: str) -> Unit | None:
    units = zip(UNITS, _UNIT_WORDS, strict=True)
    return next((unit for unit, forms in units if any(re.fullmatch(forms, word) for word in _words(name))), None)


def _age_column(table: TextTable, unit: Unit | None) -> int | None:
    """A column in the wanted unit, else one called Age, else one of numbers with age in its name."""
    named = [column for column, name in enumerate(table.header) if {"age", "ages"} & set(_words(name))]
    other = {"group", "class", "bin", "predicted", "epigenetic", "dnam", "acceleration"}
    named = [column for column in named if not other & set(_words(table.header[column]))]
    # One slip in a column of numbers must be an error, not a reason to pass the column over.
    numeric = [
        column
        for column in named
        if any(re.fullmatch(r"[-+]?[\d.,]+([eE][-+]?\d+)?", cell) for cell in table.text(column))
    ]
    in_unit = [column for column in numeric if unit and _unit_in(table.header[column]) == unit]
    fitting = in_unit or [column for column in table.matches("age") if column in numeric] or numeric
    offered = [table.header[column] for column in fitting or named]
    if len(fitting) > 1:
        raise table.error(
            f"Which column gives the age? It could be {listing(offered)}.",
            code="choose-column",
            hint="Name it with the age-column option.",
            field="age_column",
            choices=offered,
        )
    if named and not fitting:
        message = f"{table.source}: {listing(offered)} was not used as known age, as it holds no plain numbers."
        notify("ages-not-numbers", message, level="warning")
    elif fitting and (len(numeric) > 1 or not _is_plain(offered[0])):
        notify("age-column", f"{table.source}: the ages are those of the column {offered[0]!r}.")
    return fitting[0] if fitting else None


def _is_plain(name: str) -> bool:
    """Age, perhaps with its unit. Age at treatment may not be the sample's."""
    return all(word in ("age", "ages", "in") or _unit_in(word) for word in _words(name))
