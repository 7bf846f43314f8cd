"""The `age` analysis: date every cell, compare the groups, and store what the figures need."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from strandline.analyses.age.analysis import AgeReference, Cells
from strandline.analyses.age.cells import columns
from strandline.analyses.age.cells import summary as age_summary
from strandline.analyses.age.cells.dating import DatedCell, Dating, date_cell
from strandline.analyses.age.model.comparisons import accuracy, compare_groups, describe_groups
from strandline.analyses.age.model.settings import ESTIMATORS, Estimator, Reading, Selection, SheetColumns, Stated
from strandline.analyses.age.reading.reference import Reference, load_reference
from strandline.analyses.age.reading.sheets import CellSheet, describe_cells, short_names
from strandline.analyses.age.reading.site_names import site_names
from strandline.contract.file_jobs import map_files
from strandline.contract.notices import notify
from strandline.contract.parallel import spans
from strandline.inputs.sheet import Sheet
from strandline.results.result import Result
from strandline.results.tables import Table

MOST_COMPARED_GROUPS = 40
_CELLS_PER_ROW_GROUP = 16
_FROM_SHEET = ("group", "animal", "known_age")
_COUNTS = ("sites_used", "cpgs_covered", "sites_shared")
_TEXT = (
    "cell",
    "status",
    "warnings",
    "group",
    "animal",
    "strict_status",
    "unit",
    "estimator",
    "dialect",
    "file",
    "reason",
)


def date_cells(
    cells: Cells,
    given: AgeReference,
    samples: Sheet | None,
    stated: Stated,
    sheet_columns: SheetColumns,
    reading: Reading,
    selection: Selection,
    estimator: Estimator,
) -> Result:
    reference = load_reference(given, stated)
    about = reference.about
    sheet = describe_cells(cells.files, samples, sheet_columns, about.unit)
    dating = Dating(reference, reading, selection, estimator)
    dated = list(map_files(date_cell, sheet.files, dating, stage="Dating cells"))
    if dated[0].error and all(cell.error for cell in dated):
        raise dated[0].error
    frame = _cell_table(dated, sheet, unit=about.unit, estimator=estimator)
    age_summary.notify_about_cells(frame, about, reading)
    summary = age_summary.headlines(frame, about, estimator)
    tables = [Table("cells", "Cells", "Each cell's age, or why it has none.", frame, columns.CELLS)]
    pairs = _compared(frame, sheet.groups)
    if sheet.groups:
        groups = describe_groups(frame, sheet.groups)
        tables.append(Table("groups", "Groups", "Ages and withheld cells in each group.", groups, columns.GROUPS))
        summary += age_summary.difference_headlines(frame, pairs)
    if len(pairs):
        age_summary.notify_about_animals(frame, pairs)
        tables.append(Table("comparisons", "Comparisons", "Each pair of groups.", pairs, columns.COMPARISONS))
    if "known_age" in frame and (frame.known_age + frame.age).notna().any():
        scores = {name: accuracy(frame.known_age.to_numpy(), frame[f"{name}_age"].to_numpy()) for name in ESTIMATORS}
        summary += age_summary.accuracy_headlines(scores[estimator], about)
        rows = pd.DataFrame([{"estimator": name, **score} for name, score in scores.items()])
        tables.append(Table("accuracy", "Accuracy", "Each estimator against the known ages.", rows, columns.ACCURACY))
    return Result.create(
        summary=summary,
        tables=[*tables, *_detail_tables(dated, frame.cell.tolist(), reference)],
        methods=age_summary.methods(about, len(reference.keys), reading, selection, estimator, pairs.columns),
        details={"reference": about.model_dump(), "estimator": estimator, "groups": sheet.groups},
    )


def _cell_table(dated: Sequence[DatedCell], sheet: CellSheet, **constants: str | None) -> pd.DataFrame:
    frame = sheet.cells.join(pd.DataFrame([cell.row for cell in dated]))
    frame = frame.assign(file=short_names(sheet.files), **constants)
    frame = frame.reindex(columns=[name for name in columns.CELLS if name in frame or name not in _FROM_SHEET])
    frame["sites_used"] = frame.sites_used.fillna(0)
    return frame.astype({name: "Int64" if name in _COUNTS else "string" if name in _TEXT else float for name in frame})


def _compared(cells: pd.DataFrame, order: list[str]) -> pd.DataFrame:
    """Each pair of the groups that have a cell with an age."""
    dated = set(cells.group[cells.age.notna()]) if order else set()
    groups = [group for group in order if group in dated]
    if len(groups) > MOST_COMPARED_GROUPS:
        message = f"Pairs were not compared: there are {len(groups):,} groups, and the limit is {MOST_COMPARED_GROUPS}."
        notify("too-many-groups", message, count=len(groups))
    return compare_groups(cells, groups) if 1 < len(groups) <= MOST_COMPARED_GROUPS else pd.DataFrame()


def _detail_tables(dated: Sequence[DatedCell], names: list[str], reference: Reference) -> list[Table]:
    """Each line is stored once, however many cells use it."""
    used = np.zeros(len(reference.keys), dtype=bool)
    for cell in dated:
        used[cell.sites] = True
    row_of_site = np.cumsum(used, dtype=np.int32) - 1
    lines = {name: getattr(reference, name)[used] for name in ("strength", "slope", "intercept")}
    stored = pa.table({"site": site_names(reference.keys[used], reference.chromosomes), **lines})

    def calls() -> Iterator[pa.Table]:
        for part in spans(len(dated), _CELLS_PER_ROW_GROUP):
            yield pa.table(
                {
                    "cell": names[part],
                    "lines": pa.array([row_of_site[cell.sites] for cell in dated[part]], pa.list_(pa.int32())),
                    "methylated": pa.array([cell.methylated for cell in dated[part]], pa.list_(pa.bool_())),
                }
            )

    return [
        Table("lines", "Lines", "The reference at the sites that any cell used.", stored, columns.LINES, detail=True),
        Table("calls", "Calls", "Each cell's calls at the sites that it used.", calls(), columns.CALLS, detail=True),
    ]
