"""The donors and batches among the cells of a Psi matrix."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from strandline.analyses.distributions.reading.psi_matrix import PsiMatrix
from strandline.contract.arrays import IntArray
from strandline.formats.tables.table import name_key
from strandline.inputs.groups import BATCH_NAMES, DONOR_NAMES
from strandline.inputs.study_design import MOST_LEVELS, StudyDesign, study_design

_SCREENED_EVENTS, _SCREENED_VALUES, _RUNS = 600, 10_000_000, 20


def design_of(
    matrix: PsiMatrix, groups: IntArray, adjust_for: Sequence[str] | None, spent: Sequence[str | None]
) -> StudyDesign:
    """`groups` has an entry for each of the matrix's samples. What the user told `splicing` holds here too."""
    if adjust_for is None and matrix.source.earlier and matrix.grouping.own_sheet:
        taken = {name_key(name) for name in spent if name}
        adjust_for = [name for name in matrix.source.earlier.adjust_for or () if name_key(name) not in taken]
    return study_design(matrix.grouping.samples, groups, adjust_for, spent=spent, by_replicates=True)


def ask_about_others(design: StudyDesign, matrix: PsiMatrix) -> None:
    """Stop if a column that is not allowed for explains Psi, in well measured events from all over the matrix."""
    if not design.others:
        return
    most = min(_SCREENED_EVENTS, max(_RUNS, _SCREENED_VALUES // len(matrix.cells)))
    runs = matrix.blocks(_SCREENED_VALUES // _RUNS, max(most, len(matrix.events) // _RUNS // 10))
    runs = runs[:: max(1, len(runs) // _RUNS)]
    grids = []
    for run in runs:
        measured = matrix.block(run).measured
        best = np.argsort(-measured.sizes, kind="stable")[: -(-most // len(runs))]
        grids.append(measured.rows(best).grid(len(matrix.cells)))
    design.ask_about_others(np.vstack(grids)[:, matrix.grouping.samples.sources], what="Psi")


def cell_sources(matrix: PsiMatrix) -> IntArray | None:
    """For each column of the matrix, a number for its donor and batch; None if the cells have just one."""
    samples = matrix.grouping.samples
    if samples.sheet is None:
        return None
    table = samples.sheet.table
    columns = [at for at in table.matches(*DONOR_NAMES, *BATCH_NAMES) if at != samples.sheet.id_column]
    if not columns:
        return None
    codes = pd.DataFrame(table.text(columns)[samples.rows]).groupby(list(range(len(columns)))).ngroup().to_numpy()
    sources = np.full(len(matrix.cells), -1, np.int32)
    sources[samples.sources] = codes
    return sources if 0 < codes.max() < MOST_LEVELS else None
