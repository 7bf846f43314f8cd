"""How the inputs of `voyages` were understood, and what will be compared."""

import numpy as np
import pandas as pd

from strandline.analyses.distributions.inputs import LabelOptions, PairOptions, Psi, PsiOptions, Reads
from strandline.analyses.distributions.reading.psi_matrix import read_psi
from strandline.analyses.distributions.reading.psi_sources import CellColumns
from strandline.analyses.distributions.survey.preview import preview_matrix
from strandline.analyses.distributions.voyages.pairs import plan_comparisons, planned_design
from strandline.inputs.groups import NO_ADJUSTMENT, Groups
from strandline.results.preview import Preview, PreviewTable


def preview(
    psi: Psi,
    groups: Groups | None,
    reads: Reads | None,
    group_by: str | None,
    reading: PsiOptions,
    labelling: LabelOptions,
    pairing: PairOptions,
    adjust_for: list[str] | None,
) -> Preview:
    matrix = read_psi(psi, groups, reads, reading, CellColumns(group_by, adjust_for or ()), start_only=True)
    seen = preview_matrix(matrix, group_by)
    seen.choices["order"] = list(matrix.grouping.members)
    seen.choices["adjust_for"] = [*matrix.grouping.columns, NO_ADJUSTMENT]
    if matrix.source.complete:
        plan = plan_comparisons(matrix.grouping, pairing, labelling.min_cells)
        planned_design(matrix, plan, adjust_for)
        names = np.array(list(plan.members), dtype=object)[np.array(plan.pairs[:50])]
        seen.tables.insert(1, PreviewTable.of("planned", "Comparisons", pd.DataFrame(names, columns=["From", "To"])))
    return seen
