"""The `age` analysis: date every cell, compare the groups, and store what the figures need."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from strandline.analyses.age.cells import columns
from strandline.analyses.age.cells import summary as words
from strandline.analyses.age.cells.dating import DatedCell, Dating, date_cell, plan
from strandline.analyses.age.cells.groups import report_groups
from strandline.analyses.age.inputs import (
    AgeReference,
    CallOptions,
    Cells,
    Chain,
    ColumnOptions,
    EstimatorOptions,
    GroupOptions,
    ReferenceOptions,
)
from strandline.analyses.age.model.comparisons import accuracy
from strandline.analyses.age.model.settings import ESTIMATORS
from strandline.analyses.age.presenting import ACCURACY, READS_AND_REFERENCE, READS_ONLY
from strandline.analyses.age.reading.lifting import lifted
from strandline.analyses.age.reading.reference import Reference, load_reference
from strandline.analyses.age.reading.sheets import CellSheet, describe_cells, short_names
from strandline.analyses.age.reading.site_names import site_names
from strandline.contract.file_jobs import map_files
from strandline.contract.parallel import spans
from strandline.inputs.sheet import Sheet
from strandline.results.result import Result
from strandline.results.tables import Table

_CELLS_PER_ROW_GROUP = 16
_FROM_SHEET = ("group", "animal", "known_age")
_FROM_LINES = ("strict_status", "feasible_lower", "feasible_upper")
_COUNTS = ("sites_used", "cpgs_covered", "sites_shared")
_TEXT = (
    "cell", "status", "interval", "warnings", "group", "animal", "strict_status", "unit", "estimator", "dialect",
    "file", "reason",
)  # fmt: skip


def run(
    cells: Cells,
    given: AgeReference,
    samples: Sheet | None,
    chain: Chain | None,
    stated: ReferenceOptions,
    estimating: EstimatorOptions,
    comparing: GroupOptions,
    sheet_columns: ColumnOptions,
    calls: CallOptions,
) -> Result:
    reference = load_reference(given, stated)
    if chain:
        reference = lifted(reference, chain.file)
    dating, about = plan(reference, estimating, calls), reference.about
    sheet = describe_cells(cells.files, samples, sheet_columns, comparing, about.unit)
    dated = list(map_files(date_cell, sheet.files, dating, stage="Dating cells"))
    if dated[0].error and all(cell.error for cell in dated):
        raise dated[0].error
    frame = _cell_table(dated, sheet, dating)
    words.notify_about_cells(frame, about)
    words.notify_about_method(dating)
    drawn = words.about_drawn_reads(frame.cell[[cell.drawn for cell in dated]], dating)
    groups = report_groups(frame, sheet, dating, adjust=comparing.adjusts)
    summary = words.headlines(frame, dating) + groups.headlines
    tables = [Table("cells", "Cells", "Each cell's age, or why it has none.", frame, columns.CELLS), *groups.tables]
    if "known_age" in frame and (frame.known_age + frame.age).notna().any():
        known = frame.known_age.to_numpy()
        scores = {name: accuracy(known, frame[f"{name}_age"].to_numpy()) for name in reference.estimators}
        summary += words.accuracy_headlines(scores[dating.estimator], about)
        rows = pd.DataFrame([{"estimator": name, **score} for name, score in scores.items()])
        tables.append(Table("accuracy", "Accuracy", "Each estimator against the known ages.", rows, ACCURACY))
    return Result.create(
        summary=summary,
        tables=[*tables, *_detail_tables(dated, frame.cell.tolist(), reference)],
        methods=words.methods(dating) + drawn + groups.methods,
        details={"reference": about.model_dump(), "estimator": dating.estimator, "groups": sheet.groups},
    )


def _cell_table(dated: Sequence[DatedCell], sheet: CellSheet, dating: Dating) -> pd.DataFrame:
    reference, calibration = dating.reference, dating.calibration
    frame = sheet.cells.join(pd.DataFrame([cell.row for cell in dated]))
    frame = frame.assign(file=short_names(sheet.files), unit=reference.about.unit, estimator=dating.estimator)
    absent = {name for name in _FROM_SHEET if name not in frame} | set(() if reference.lines else _FROM_LINES)
    absent |= {f"{name}_age" for name in ESTIMATORS if name not in reference.estimators}
    frame = frame.reindex(columns=[name for name in columns.CELLS if name not in absent])
    ends = frame.reads_lower.to_numpy(float), frame.reads_upper.to_numpy(float)
    frame["lower"], frame["upper"] = (
        calibration.widened(frame.age, *ends, reference.about.search_range) if calibration else ends
    )
    frame["interval"] = np.where(frame.lower.isna(), None, READS_AND_REFERENCE if calibration else READS_ONLY)  # type: ignore[call-overload]
    frame["sites_used"] = frame.sites_used.fillna(0)
    return frame.astype({name: "Int64" if name in _COUNTS else "string" if name in _TEXT else float for name in frame})


def _detail_tables(dated: Sequence[DatedCell], names: list[str], reference: Reference) -> list[Table]:
    """Each site is stored once, however many cells use it."""
    used = np.zeros(len(reference.keys), dtype=bool)
    for cell in dated:
        used[cell.sites] = True
    row_of_site = np.cumsum(used, dtype=np.int32) - 1
    lines = {
        name: getattr(reference.lines, name)[used] for name in ("strength", "slope", "intercept") if reference.lines
    }
    stored = pa.table({"site": site_names(reference.keys[used], reference.chromosomes), **lines})

    def calls() -> Iterator[pa.Table]:
        for part in spans(len(dated), _CELLS_PER_ROW_GROUP):
            yield pa.table(
                {
                    "cell": names[part],
                    "lines": pa.array([row_of_site[cell.sites] for cell in dated[part]], pa.list_(pa.int32())),
                    "methylated": pa.array([cell.methylated for cell in dated[part]], pa.list_(pa.bool_())),
                    "ages": pa.array([cell.curve[0] for cell in dated[part]], pa.list_(pa.float64())),
                    "log_likelihood": pa.array([cell.curve[1] for cell in dated[part]], pa.list_(pa.float64())),
                }
            )

    return [
        Table("lines", "Lines", "The reference at the sites that any cell used.", stored, columns.LINES, detail=True),
        Table("calls", "Calls", "Each cell's calls at the sites that it used.", calls(), columns.CALLS, detail=True),
    ]
