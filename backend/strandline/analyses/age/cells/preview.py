"""How the inputs of both analyses are understood, from the start of each file."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from strandline.analyses.age.analysis import AgeReference, Bulk, Cells
from strandline.analyses.age.model.settings import SheetColumns, Stated, Unit
from strandline.analyses.age.reading.bulk import Samples, file_samples, head_of, matrix_samples, only_table
from strandline.analyses.age.reading.methylation_dialects import recognise
from strandline.analyses.age.reading.methylation_matrix import read_level_matrix
from strandline.analyses.age.reading.reference import About, load_reference
from strandline.analyses.age.reading.scage import is_reference_table
from strandline.analyses.age.reading.sheets import describe_cells
from strandline.contract.errors import InputError
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.inputs.sheet import Sheet
from strandline.results.manifest import Headline
from strandline.results.preview import Preview, PreviewTable

_SHOWN = 50
_REFERENCE_ROWS = 1000


def preview_cells(
    cells: Cells,
    reference: AgeReference,
    samples: Sheet | None,
    unit: Unit | None,
    training_ages: list[float] | None,
    search_range: list[float] | None,
    id_column: str | None,
    age_column: str | None,
    group_by: str | None,
    animal_column: str | None,
    keep: list[str] | None,
) -> Preview:
    about = load_reference(reference, Stated(unit, training_ages, search_range), _REFERENCE_ROWS).about
    sheet = describe_cells(
        cells.files, samples, SheetColumns(id_column, age_column, group_by, animal_column, keep), about.unit
    )
    shown = sheet.cells[:_SHOWN].assign(**_formats(sheet.files[:_SHOWN]))
    summary = [Headline("cells", "Cells", len(sheet.files))]
    summary += [
        Headline(f"{name}s", f"{name.title()}s", sheet.cells[name].nunique())
        for name in ("group", "animal")
        if name in shown
    ]
    return Preview(
        summary=summary + _about(about),
        tables=[_table("cell_files", "Cells", shown, len(sheet.files))],
        choices=dict.fromkeys(("group_by", "animal_column", "age_column") if samples else (), sheet.columns),
        proposals=sheet.chosen | _proposals(about),
    )


def preview_reference(
    bulk: Bulk,
    samples: Sheet | None,
    unit: Unit | None,
    training_ages: list[float] | None,
    id_column: str | None,
    age_column: str | None,
    keep: list[str] | None,
) -> Preview:
    head, columns = head_of(bulk), SheetColumns(id=id_column, age=age_column, keep=keep)
    if head is not None and is_reference_table(head):
        table = AgeReference(files=bulk.files, loaded=bulk.loaded)
        about = load_reference(table, Stated(unit, training_ages), _REFERENCE_ROWS).about
        return Preview(summary=[Headline("input", "Input", "A scAge reference, to import"), *_about(about)])
    if head is None:
        found, files = file_samples(bulk.files, samples, columns, unit)
        return _samples_preview(found, Headline("input", "Input", "One file for each sample"), _formats(files[:_SHOWN]))
    matrix = read_level_matrix(only_table(bulk), head, start_only=True)
    layout = Headline("input", "Input", f"A matrix of {'' if matrix.whole else 'at least '}{len(matrix.keys):,} sites")
    try:
        found, wanted = matrix_samples(matrix, samples, columns, unit)
    except InputError as error:
        # What is missing may stand further down a large file.
        if matrix.whole or error.code not in ("missing-column", "filter-matches-nothing", "sheet-matches-nothing"):
            raise
        return Preview(summary=[layout])
    kept = Samples([found.names[at] for at in np.flatnonzero(wanted)], found.ages[wanted], found.unit)
    return _samples_preview(kept, layout, {}, complete=matrix.whole)


def _samples_preview(found: Samples, layout: Headline, more: dict[str, list[str]], *, complete: bool = True) -> Preview:
    rows = pd.DataFrame({"sample": found.names, "age": found.ages})
    summary = [layout]
    if complete and rows.age.count():
        span = f"{rows.age.min():g} to {rows.age.max():g} {found.unit or '(no unit given)'}"
        summary += [Headline("samples", "Samples with an age", rows.age.count()), Headline("ages", "Ages", span)]
    title = "Samples" if complete else "Samples at the start of the file"
    return Preview(
        summary=summary,
        tables=[_table("bulk_samples", title, rows[:_SHOWN].assign(**more), len(rows))],
        proposals={"unit": found.unit} if found.unit else {},
    )


def _formats(files: Sequence[Source]) -> dict[str, list[str]]:
    def dialect(file: Source) -> str:
        try:
            return found.name if (found := recognise(file)) else "empty"
        except InputError as error:
            notify("unreadable", str(error), level="warning")
            return "unreadable"

    return {"file": [file.name for file in files], "read_as": [dialect(file) for file in files]}


def _table(name: str, title: str, shown: pd.DataFrame, total: int) -> PreviewTable:
    shown = shown.map(lambda value: f"{value:g}" if isinstance(value, float) else value, na_action="ignore")
    title = title if len(shown) == total else f"{title} (the first {len(shown)})"
    return PreviewTable.of(name, title, shown.rename(columns=lambda column: column.replace("_", " ").capitalize()))


def _about(about: About) -> list[Headline]:
    low, high = about.search_range
    found = [Headline("search_range", "Ages searched", f"{low:g} to {high:g} {about.unit or ''}".strip())]
    facts = ((about.tissue, "tissue", "Reference tissue"), (about.genome_build, "genome_build", "Reference genome"))
    return found + [Headline(name, label, value) for value, name, label in facts if value]


def _proposals(about: About) -> dict[str, Any]:
    known = about.model_dump(mode="json", include={"unit", "training_ages", "search_range"})
    return {name: value for name, value in known.items() if value}
