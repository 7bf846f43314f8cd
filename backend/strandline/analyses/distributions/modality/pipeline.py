"""The `modality` analysis, from a Psi matrix to its result."""

from collections.abc import Sequence
from itertools import combinations, pairwise

import numpy as np
import pandas as pd

from strandline.analyses.distributions.inputs import LabelOptions, Psi, PsiOptions, Reads
from strandline.analyses.distributions.model.labels import INSUFFICIENT, SHAPES, UNCHECKED
from strandline.analyses.distributions.reading.psi_matrix import read_psi
from strandline.analyses.distributions.reading.psi_sources import CellColumns
from strandline.analyses.distributions.survey import columns, overview
from strandline.analyses.distributions.survey.describe import Survey
from strandline.analyses.distributions.survey.stored import CellStore
from strandline.inputs.groups import Groups
from strandline.results.manifest import Headline
from strandline.results.result import Result
from strandline.results.tables import Table

_ALL_PAIRS_UP_TO = 12


def run(
    psi: Psi,
    groups: Groups | None,
    reads: Reads | None,
    group_by: str | None,
    reading: PsiOptions,
    labelling: LabelOptions,
    *,
    method: str,
    also: Sequence[str],
) -> Result:
    matrix = read_psi(psi, groups, reads, reading, CellColumns(group_by))
    survey = Survey(matrix, matrix.grouping.members, labelling, method=method, also=also)
    with CellStore(matrix) as store:
        blocks = store.map(lambda block: survey.describe(block).columns, survey.blocks, "Finding modalities")
        described = survey.table(blocks)
        overview.report_labels(survey, described, store.too_shallow)
        about = "One row for each event and group; insufficient where too few cells were measured."
        return Result.create(
            summary=[*overview.size_headlines(survey), *_label_headlines(survey, described)],
            tables=[
                Table("modalities", "Modalities", about, described, columns.MODALITY),
                *overview.shared_tables(survey, described, _pairs(survey, described)),
                *store.tables,
            ],
            methods=overview.labelling_methods(survey),
            details=overview.details(survey, _most_telling_event(survey, described)),
        )


def _pairs(survey: Survey, described: pd.DataFrame) -> list[overview.Pair]:
    """Neighbours first. With many groups, only those."""
    groups = np.flatnonzero((overview.label_grid(survey, described) != INSUFFICIENT).any(axis=0)).tolist()
    others = combinations(groups, 2) if len(groups) <= _ALL_PAIRS_UP_TO else ()
    return list(dict.fromkeys([*pairwise(groups), *others]))


def _label_headlines(survey: Survey, described: pd.DataFrame) -> list[Headline]:
    counts = described["modality"].value_counts()
    names = ["bimodal", "unimodal"] if survey.method == "dip" else list(SHAPES)
    names += ["undetermined"] * survey.depth_checked
    shown = {"bimodal": "bimodal" if survey.depth_checked else UNCHECKED}
    about = "Events with this label, added over the groups."
    # Added over several groups, a count can exceed the number of events.
    summed = ", all groups" * (len(survey.matrix.grouping.members) > 1)
    return [Headline(name, shown.get(name, name).capitalize() + summed, counts[name], about) for name in names]


def _most_telling_event(survey: Survey, described: pd.DataFrame) -> int:
    """The one to show first: well measured, and as different between groups as any. With one group, as split."""
    x, y, n = (described[name].to_numpy().reshape(-1, len(survey.groups)) for name in ("x", "y", "n"))
    spread = np.hypot(*(np.fmax.reduce(axis, axis=1) - np.fmin.reduce(axis, axis=1) for axis in (x, y)))
    interest = spread if len(survey.groups) > 1 else np.minimum(x, y)[:, 0]
    return int(np.argmax(np.nan_to_num(interest + 0.01) * np.sqrt(n.sum(axis=1))))
