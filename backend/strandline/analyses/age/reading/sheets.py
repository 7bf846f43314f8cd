"""What files are called, and what a sheet knows about them: group, animal and known age."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from strandline.analyses.age.inputs import ColumnOptions, GroupOptions
from strandline.analyses.age.model.settings import Unit
from strandline.analyses.age.reading.known_ages import known_ages
from strandline.contract.arrays import IntArray
from strandline.contract.errors import InputError, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.inputs.groups import BATCH_NAMES, DONOR_NAMES, GROUP_NAMES
from strandline.inputs.samples import Found, Grouping, Mismatch, Role, Samples, Unlisted, match_samples, needs_sheet
from strandline.inputs.sheet import Sheet
from strandline.inputs.study_design import StudyDesign, study_design

ANIMAL_NAMES = ("animal", *DONOR_NAMES, "embryo", "embryo id")
_NO_ANIMALS = "none"
_MOST_AGE_GROUPS = 12
_TOOL_ENDINGS = re.compile(
    r"(?:[._](?:cov|txt|tsv|csv|tab|bed|bedgraph|bedmethyl|cgmap|meth|allc|zero|bismark|bt2|hisat2|pe|se|deduplicated"
    r"|cpg|cx|report|merged|evidence))+$",
    re.IGNORECASE,
)
_NO_FILE = Mismatch("rows-without-file", "No file was given for {count} of the sheet: {names}.", "row", "info")
_NO_ROW = Mismatch("cells-not-in-sheet", "The sheet has no row for {count}, left in no group: {names}.", "cell")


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


def match_files(
    files: Sequence[Source], sheet: Sheet | None, columns: ColumnOptions, unlisted: Mismatch | None = None
) -> Samples:
    # Where files share a name, as in cell1/calls.cov, their folders tell them apart.
    distinct = len({file.file_name for file in files}) == len(files)
    names = [file.file_name if distinct else "_".join(file.name.split("/")[-2:]) for file in files]
    found = Found(file_labels(files), [(name, name.removeprefix("allc_")) for name in names], by_name=False)
    samples = match_samples(found, sheet, columns.rows, unlisted=Unlisted(kept=unlisted), absent=_NO_FILE)
    if not samples.names:
        raise InputError("No file belongs to the rows that are kept.", code="filter-matches-nothing", field="keep")
    return samples


def shared_rows(samples: Samples) -> list[str]:
    """The ids to which several files belong."""
    rows = samples.rows[samples.rows >= 0]
    return samples.sheet.ids[np.flatnonzero(np.bincount(rows) > 1)].tolist() if samples.sheet else []


def animals_of(samples: Samples, columns: ColumnOptions) -> Grouping | None:
    if columns.animal_column == _NO_ANIMALS:
        return None
    found = samples.groups(Role("animal_column", columns.animal_column, ANIMAL_NAMES))
    # Rows named for the animal match each of its cells' files.
    if found is None and (sheet := samples.sheet) and sheet.id_column in sheet.table.matches(*ANIMAL_NAMES):
        return samples.groups(Role("animal_column", sheet.table.header[sheet.id_column]))
    return found


@dataclass(frozen=True)
class CellSheet:
    files: list[Source]
    cells: pd.DataFrame
    """cell, and those of group, animal and known_age that the sheet gives."""
    groups: list[str]
    replicates: "pd.Series[str] | None"
    """Each cell's animal, or the batch that holds several animals of one group."""
    covariates: pd.DataFrame
    chosen: dict[str, str]
    """The column taken for each parameter."""
    columns: list[str]


def describe_cells(
    files: Sequence[Source], sheet: Sheet | None, columns: ColumnOptions, comparing: GroupOptions, unit: Unit
) -> CellSheet:
    if sheet is None:
        named = {**vars(columns), "rows": None, **vars(columns.rows), "group_by": comparing.group_by}
        named["adjust_for"] = comparing.adjusts and comparing.adjust_for
        if option := next((name for name, value in named.items() if value), None):
            raise needs_sheet(option, field="samples")
    samples = match_files(files, sheet, columns, _NO_ROW)
    if shared := shared_rows(samples):
        message = (
            f"Several files belong to {listing(shared)} in the sheet. Each file was taken as one cell; if they are "
            "parts of the same cell, join them into one file."
        )
        notify("files-share-a-row", message, count=len(shared), level="warning")
    grouping = samples.groups(Role("group_by", comparing.group_by, (*GROUP_NAMES, "age group", "stage")))
    animals = animals_of(samples, columns)
    chosen = {field: found.column for field, found in (("group_by", grouping), ("animal_column", animals)) if found}
    cells = pd.DataFrame({"cell": samples.names, "group": _labels(grouping), "animal": _labels(animals)})
    order = list(dict.fromkeys(" ".join(label.split()) for label in grouping.order)) if grouping else []
    if known := samples.sheet and known_ages(samples.sheet.table, columns.age_column, unit):
        cells["known_age"] = np.append(known.ages, np.nan)[samples.rows]
        if grouping is None and 1 < len(ages := np.unique(cells.known_age.dropna())) <= _MOST_AGE_GROUPS:
            cells["group"] = cells.known_age.map(names := {age: f"{age:g} {unit}" for age in ages})
            order = list(dict.fromkeys(names.values()))
    cells = cells.dropna(axis="columns", how="all")
    if not np.isnan(numbers := np.asarray(pd.to_numeric(pd.Series(order), errors="coerce"), dtype=float)).any():
        order = [order[at] for at in numbers.argsort()]

    replicates, covariates = cells.get("animal"), pd.DataFrame(index=cells.index)
    if len(order) > 1:
        spent = [*chosen.values(), *_within_animals(samples, animals)]
        design = study_design(
            samples, pd.Index(order).get_indexer(pd.Index(cells.group)), comparing.adjust_for, spent=spent
        )
        covariates = design.covariates
        if animals is None and design.units is None and columns.animal_column is None:
            _ask_for_animals(design, known.column if known else None, samples)
        if design.units and (animals is None or len(design.units.order) < len(animals.order)):
            replicates = pd.Series(_labels(design.units))
    kept = [files[at] for at in samples.sources]
    return CellSheet(kept, cells, order, replicates, covariates, chosen, samples.columns)


def _labels(grouping: Grouping | None) -> list[str | None] | None:
    return [" ".join(label.split()) or None for label in grouping.labels] if grouping else None


def _ask_for_animals(design: StudyDesign, age_column: str | None, samples: Samples) -> None:
    """A column that splits each group into sets of cells may name the animals, whatever it is called."""
    groups = pd.Series(design.groups)[design.groups >= 0]
    nested = [
        name
        for name, codes in design.others.items()
        if name != age_column
        and len(sets := groups.groupby(codes[groups.index]).nunique()) > groups.nunique()
        and sets.max() == 1
    ]
    # Files that share a row are cells of one animal, or parts of one cell.
    if samples.sheet and shared_rows(samples):
        nested.append(samples.sheet.table.header[samples.sheet.id_column])
    if nested:
        raise InputError(
            f"Cells of one animal are not independent. Does {listing(map(repr, nested))} name the animals?",
            code="choose-column",
            field="animal_column",
            choices=[*nested, _NO_ANIMALS],
            hint=f"If so, set animal-column to it. If each cell is from its own animal, set it to {_NO_ANIMALS}.",
        )


def _within_animals(samples: Samples, animals: Grouping | None) -> list[str]:
    """The batch columns whose every value belongs to one animal. Comparing animals allows for those already."""
    if samples.sheet is None or animals is None:
        return []
    table = samples.sheet.table

    def is_within(column: int) -> bool:
        batches: IntArray = pd.factorize(np.append(table.text(column), "")[samples.rows])[0]
        return bool(pd.Series(animals.codes).groupby(batches).nunique().max() == 1)

    return [table.header[column] for column in table.matches(*BATCH_NAMES) if is_within(column)]
