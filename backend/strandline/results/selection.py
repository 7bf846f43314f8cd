"""From a choice on a result's page to controls that agree with each other, so that the page shows one thing.

Controls are text, as they stand in the page's address. None unsets one.
"""

import functools
import math
import operator
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset

from strandline.contract.errors import InputError
from strandline.contract.parameters import Parameter, validated
from strandline.results.paging import page
from strandline.results.result import Result
from strandline.results.views import Export, Figure

Row = tuple[str, int]
"""A table, and a row's place in it."""


class Choices:
    """The controls of one result's figures and exports, and what its tables say of their values."""

    def __init__(self, result: Result) -> None:
        self._result = result
        self._declared: defaultdict[str, list[tuple[Figure | Export, Parameter]]] = defaultdict(list)
        views: list[Figure | Export] = [*result.figures.values(), *result.exports.values()]
        for view in views:
            for control in view.controls:
                table = result.tables.get(control.pick.table) if control.pick else None
                if not control.pick or (table and control.pick.column in table.column_names):
                    self._declared[control.name].append((view, control))

    def of_row(self, table: str, number: int) -> dict[str, str | None]:
        """A row sets each control that one of its columns stands for, and unsets those that cannot take its field."""
        path = self._result.table_path(table)
        columns = {name: found[0] for name in self._declared if (found := self._columns(name, table))}
        if not columns or not 0 <= number < self._result.tables[table].rows:
            return {}
        (row,) = pyarrow.dataset.dataset(path).take([number], columns=list({*columns.values()})).to_pylist()
        fields = {name: _text(row[column]) for name, column in columns.items()}
        return {name: field if field and self._offers(name, field) else None for name, field in fields.items()}

    def resolved(self, earlier: Mapping[str, str], changes: Mapping[str, str | None]) -> dict[str, str]:
        """The controls after `changes`. An earlier one goes if the result lacks its value or a change rules it out."""
        new = {name: value for name, value in changes.items() if value is not None}
        kept = {
            name: value
            for name, value in earlier.items()
            if name not in changes
            and self._offers(name, value)
            and not any(self._conflict({name: value, other: chosen}) for other, chosen in new.items())
        }
        return kept | new

    def row_after(self, row: Row | None, controls: Mapping[str, str], changes: Mapping[str, str | None]) -> Row | None:
        """The chosen row if the controls still agree with it; or else the one row of a thing that was just picked."""
        for candidate in chain([row] if row else [], self._only_rows(controls, changes)):
            fields = self.of_row(*candidate)
            if all(changes.get(name, controls.get(name, field)) == field for name, field in fields.items()):
                return candidate
        return None

    def _only_rows(self, controls: Mapping[str, str], changes: Mapping[str, str | None]) -> Iterator[Row]:
        picks = {name: pick for name in controls for _, one in self._declared.get(name, []) if (pick := one.pick)}
        for pick in (pick for name, pick in picks.items() if name in changes and name == pick.column):
            entry = self._result.tables[pick.table]
            if not (entry.detail or pick.narrows):
                filters = {name: controls[name] for name in picks if name in entry.column_names}
                if (found := page(self._result, pick.table, filters=filters, limit=1)).total == 1:
                    yield pick.table, found.row_numbers[0]

    def _offers(self, name: str, value: str) -> bool:
        """Every picker of this name lists the value, or some other control of this name takes it."""
        declared = self._declared.get(name, [])
        if sources := {(control.pick.table, control.pick.column) for _, control in declared if control.pick}:
            items = value.split(",") if any(control.is_list for _, control in declared) else [value]
            return all(self._has_row(table, [([column], item)]) for table, column in sources for item in items)
        return any(_takes(view, name, value) for view, _ in declared)

    def _conflict(self, pair: Mapping[str, str]) -> bool:
        """Two picked values conflict if some tables pair such things, and none has a row with both."""
        picks = [[control.pick for _, control in self._declared.get(name, []) if control.pick] for name in pair]
        if not all(picks) or any(control.is_list for name in pair for _, control in self._declared[name]):
            return False
        own = {pick.table for found in picks for pick in found}
        pairing = [
            table
            for table, entry in self._result.tables.items()
            if (table in own or not entry.detail) and all(self._columns(name, table) for name in pair)
        ]
        return bool(pairing) and not any(
            self._has_row(table, [(self._columns(name, table), value) for name, value in pair.items()])
            for table in pairing
        )

    def _columns(self, name: str, table: str) -> list[str]:
        """The table's columns that hold values of a control."""
        present = self._result.tables[table].column_names
        picks = [control.pick for _, control in self._declared[name] if control.pick]
        others = [column for pick in picks for column in pick.also]
        return [name] if name in present else [column for column in dict.fromkeys(others) if column in present]

    def _has_row(self, table: str, wanted: list[tuple[list[str], str]]) -> bool:
        """Whether a row has each value in one of its columns."""
        stored = pyarrow.dataset.dataset(self._result.table_path(table))
        try:
            tests = [
                functools.reduce(
                    operator.or_,
                    (pc.field(column) == pa.scalar(value).cast(stored.schema.field(column).type) for column in columns),
                )
                for columns, value in wanted
            ]
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return False
        return bool(stored.head(1, columns=wanted[0][0], filter=functools.reduce(operator.and_, tests)).num_rows)


def _takes(view: Figure | Export, name: str, value: str) -> bool:
    try:
        validated(view.control_model, {name: value})
    except InputError:
        return False
    return True


def _text(field: object) -> str:
    """As the page writes a value."""
    if field is None or (isinstance(field, float) and math.isnan(field)):
        return ""
    if isinstance(field, bool):
        return str(field).lower()
    return repr(field).removesuffix(".0") if isinstance(field, float) else str(field)
