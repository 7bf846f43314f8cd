"""How a Psi matrix, its groups and its reads were understood."""

import pandas as pd

from strandline.analyses.distributions.reading.psi_matrix import PsiMatrix
from strandline.results.manifest import Headline
from strandline.results.preview import Preview, PreviewTable

_SHOWN = 6


def preview_matrix(matrix: PsiMatrix, group_by: str | None) -> Preview:
    grouping = matrix.grouping
    so_far = "" if matrix.source.complete else " (start of the file)"
    sizes = pd.DataFrame({"Group": list(grouping.members), "Cells": list(map(len, grouping.members.values()))})
    return Preview(
        summary=[
            Headline("layout", "Layout", matrix.source.layout),
            Headline("events", f"Events{so_far}", len(matrix.events)),
            Headline("cells", f"Cells{so_far}", sizes["Cells"].sum()),
            Headline("reads", "Read counts", matrix.reads is not None),
        ],
        tables=[
            PreviewTable.of("group_sizes", f"Groups{so_far}", sizes),
            PreviewTable.of("first_values", "Psi of the first events and cells", _first_values(matrix)),
        ],
        choices={"group_by": grouping.columns} if grouping.columns else {},
        proposals={"group_by": grouping.column} if grouping.column and not group_by else {},
    )


def _first_values(matrix: PsiMatrix) -> pd.DataFrame:
    events = matrix.events[:_SHOWN]
    psi = matrix.block(slice(0, len(events))).measured.grid(len(matrix.cells))
    values = pd.DataFrame(psi[:, :_SHOWN].round(3), columns=matrix.cells[:_SHOWN])
    values.insert(0, "Event", (matrix.names or events)[:_SHOWN], allow_duplicates=True)
    return values
