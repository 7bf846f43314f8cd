"""How the inputs of `splicing-trends` were understood, and what Psi will be followed along."""

from strandline.analyses.distributions.inputs import Psi, PsiOptions, Reads, TrendOptions
from strandline.analyses.distributions.reading.psi_matrix import read_psi
from strandline.analyses.distributions.survey.preview import preview_matrix
from strandline.analyses.distributions.trends.positions import cell_columns, find_positions, offered
from strandline.analyses.distributions.trends.testing import plan_trends
from strandline.inputs.groups import NO_ADJUSTMENT, Groups
from strandline.results.manifest import Headline
from strandline.results.preview import Preview


def preview(
    psi: Psi,
    groups: Groups | None,
    reads: Reads | None,
    group_by: str | None,
    reading: PsiOptions,
    options: TrendOptions,
) -> Preview:
    matrix = read_psi(psi, groups, reads, reading, cell_columns(options, group_by), start_only=True)
    positions = find_positions(matrix, options)
    if matrix.source.complete:
        plan_trends(matrix, positions, options.adjust_for, ask=False)
    seen = preview_matrix(matrix, group_by)
    del seen.tables[0]
    seen.summary.append(Headline("along", "Along", ", ".join(positions.along.chosen)))
    seen.summary.append(Headline("map", "Map", ", ".join(positions.drawn.chosen) if positions.drawn else "none"))
    seen.choices.update(dict.fromkeys(("along", "coordinates"), offered(matrix)))
    seen.choices["adjust_for"] = [*matrix.grouping.columns, NO_ADJUSTMENT]
    return seen
