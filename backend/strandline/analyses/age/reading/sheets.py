"""What files are called, and what a sheet knows about them: age, group and animal."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from strandline.analyses.age.model.settings import UNITS, SheetColumns, Unit
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.errors import InputError, clipped, counted, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.tables.table import TextTable
from strandline.inputs.groups import GROUP_NAMES
from strandline.inputs.sheet import Sheet
from strandline.inputs.sheet_table import SheetTable

ANIMAL_NAMES = (
    "animal", "animal id", "mouse", "mouse id", "donor", "donor id", "individual", "individual id",
    "subject", "subject id", "patient", "patient id", "embryo", "embryo id",
)  # fmt: skip
_AGE_UNIT_NAMES = ("age unit", "age units")
_MOST_AGE_GROUPS = 12
_DAYS = {"days": 1, "weeks": 7, "months": 365.25 / 12, "years": 365.25}
_UNIT_WORDS = ("d|days?", "w|wks?|weeks?", "m|mos?|months?", "y|yrs?|years?", "passages?")
_TOOL_ENDINGS = re.compile(
    r"(?:[._](?:cov|txt|tsv|csv|tab|bed|bedgraph|allc|zero|bismark|bt2|hisat2|pe|se|deduplicated"
    r"|cpg|cx|report|merged|evidence))+$",
    re.IGNORECASE,
)


def short_names(files: Sequence[Source]) -> list[str]:
    """File names, with their folders only where those tell them apart."""
    counts = Counter(file.file_name for file in files)
    return [file.file_name if counts[file.file_name] == 1 else file.name for file in files]


def file_labels(files: Sequence[Source]) -> list[str]:
    """Each file's name without what the aligner added; where that is not unique, as much as is needed."""
    labels = [_TOOL_ENDINGS.sub("", file.plain_name) or file.plain_name for file in files]
    for fuller in (short_names(files), [f"{file.name} ({at})" for at, file in enumerate(files, 1)]):
        counts = Counter(labels)
        labels = [label if counts[label] == 1 else full for label, full in zip(labels, fuller, strict=True)]
    return labels


@dataclass(frozen=True)
class Matched:
    """The files that the sheet's filter keeps."""

    sheet: SheetTable
    files: list[Source]
    names: list[str]
    rows: IntArray
    """Each file's row of the sheet, or -1."""


def match_files(files: Sequence[Source], samples: Sheet, columns: SheetColumns) -> Matched:
    # Where files share a name, as in cell1/calls.cov, their folders tell them apart.
    distinct = len({file.file_name for file in files}) == len(files)
    names = [file.file_name if distinct else "_".join(file.name.split("/")[-2:]) for file in files]
    bare = [name.removeprefix("allc_") for name in names]
    sheet = samples.read(id_column=columns.id, keep=columns.keep, file_names=list(dict.fromkeys(names + bare)))
    ids = [whole or part for whole, part in zip(sheet.owners(names), sheet.owners(bare), strict=True)]
    kept = [(file, id_) for file, id_ in zip(files, ids, strict=True) if id_ not in sheet.left_out]
    if not kept:
        raise InputError("No file belongs to the rows that are kept.", code="filter-matches-nothing", field="keep")
    files, owners = [file for file, _ in kept], [id_ or "" for _, id_ in kept]
    counts = Counter(owners)
    labels = [id_ if id_ and counts[id_] == 1 else label for id_, label in zip(owners, file_labels(files), strict=True)]
    if absent := [id_ for id_ in sheet.ids if id_ not in counts]:
        message = f"No file was given for {counted(len(absent), 'row')} of the sheet: {listing(absent)}."
        notify("rows-without-file", message, count=len(absent))
    return Matched(sheet, files, labels, sheet.rows_of(owners))


def known_ages(table: TextTable, chosen: str | None, unit: Unit | None) -> tuple[FloatArray, Unit | None] | None:
    """A table's ages in `unit`, and their unit if either the caller or the table gives it."""
    column = _age_column(table, unit) if chosen is None else table.require(chosen, field="age_column")
    if column is None:
        return None
    ages, units = table.numbers(column), _units_of(table, column)
    stated = [own for own in UNITS if own in units]
    if unit is None and not stated:
        return ages, None
    unit, name = unit or stated[0], table.header[column]
    for own in (own for own in stated if own != unit):
        if own not in _DAYS or unit not in _DAYS:
            message = f"The column {name!r} is in {own}, which cannot be turned into {unit}."
            raise table.error(message, code="unit-mismatch", field="age_column", hint="Choose another column.")
        notify("ages-converted", f"{table.source}: the ages in {name!r} were turned from {own} into {unit}.")
        ages = np.where([found == own for found in units], ages * _DAYS[own] / _DAYS[unit], ages)
    return ages, unit


def _units_of(table: TextTable, column: int) -> list[Unit | None]:
    """Each age's unit: the one in the column's name, or else the one in a column of units."""
    named = _unit_in(table.header[column])
    if named or (beside := table.find(*_AGE_UNIT_NAMES, "unit", "units")) is None:
        return [named] * len(table)
    cells = table.text(beside)
    units = [_unit_in(cell) for cell in cells]
    # A column called just "unit" may be about something else.
    if any(units) or beside in table.matches(*_AGE_UNIT_NAMES):
        for row in np.flatnonzero(~np.isnan(table.numbers(column))).tolist():
            if not units[row] and cells[row]:
                message, hint = f"The unit is {clipped(cells[row])!r}.", f"Write one of {', '.join(UNITS)}."
                raise table.error(message, code="unit-mismatch", row=row, hint=hint)
    return units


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
    elif len(numeric) > 1:
        notify("age-column", f"{table.source}: the ages are those of the column {offered[0]!r}.")
    return fitting[0] if fitting else None


@dataclass(frozen=True)
class CellSheet:
    files: list[Source]
    cells: pd.DataFrame
    """cell, and those of group, animal and known_age that the sheet gives."""
    groups: list[str]
    chosen: dict[str, str]
    """The column taken for each parameter."""
    columns: list[str]


def describe_cells(
    files: Sequence[Source], samples: Sheet | None, columns: SheetColumns, unit: Unit | None
) -> CellSheet:
    if samples is None:
        for field, value in vars(columns).items():
            if value:
                message = f"The {field} option refers to a sheet, but none was given."
                raise InputError(message, code="missing-input", field="samples", hint="Give it as the samples input.")
        return CellSheet(list(files), pd.DataFrame({"cell": file_labels(files)}), [], {}, [])
    matched = match_files(files, samples, columns)
    sheet = matched.sheet
    _notify_loose_matches(matched)
    facts, chosen = pd.DataFrame(index=range(len(sheet.table))), {}
    for name, field, choice, names in (
        ("group", "group_by", columns.group, (*GROUP_NAMES, "age group", "stage")),
        ("animal", "animal_column", columns.animal, ANIMAL_NAMES),
    ):
        if (column := sheet.role(field, choice, names)) is not None:
            facts[name] = [" ".join(label.split()) or None for label in sheet.labels(column)]
            chosen[field] = sheet.table.header[column]
    # Rows named for the animal match each of its cells' files.
    if "animal" not in facts and sheet.id_column in sheet.table.matches(*ANIMAL_NAMES):
        facts["animal"] = sheet.ids
    if known := known_ages(sheet.table, columns.age, unit):
        facts["known_age"] = known[0]
        if "group" not in facts and 1 < facts.known_age.nunique() <= _MOST_AGE_GROUPS:
            facts = facts.sort_values("known_age")
            facts.insert(0, "group", facts.known_age.map(lambda age: f"{age:g} {unit or ''}".strip(), "ignore"))
    cells = facts.reindex(matched.rows).reset_index(drop=True).dropna(axis="columns", how="all")
    cells.insert(0, "cell", matched.names)
    present = set(cells.get("group", []))
    groups = [group for group in facts.group.dropna().unique() if group in present] if present else []
    if not np.isnan(numbers := np.asarray(pd.to_numeric(pd.Series(groups), errors="coerce"), dtype=float)).any():
        groups = [groups[at] for at in numbers.argsort()]
    return CellSheet(matched.files, cells, groups, chosen, sheet.columns)


def _notify_loose_matches(matched: Matched) -> None:
    if strangers := [file.name for file, row in zip(matched.files, matched.rows, strict=True) if row < 0]:
        message = f"The sheet has no row for {counted(len(strangers), 'cell')}, left in no group: {listing(strangers)}."
        notify("cells-not-in-sheet", message, count=len(strangers), level="warning")
    if len(shared := np.flatnonzero(np.bincount(matched.rows[matched.rows >= 0]) > 1)):
        notify(
            "files-share-a-row",
            f"Several files belong to {listing(matched.sheet.ids[shared])} in the sheet. Each file was taken as one "
            "cell; if they are parts of the same cell, join them into one file.",
            count=len(shared),
            level="warning",
        )
