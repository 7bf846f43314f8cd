"""How the inputs of `modality` were understood."""

from strandline.analyses.distributions.inputs import Psi, PsiOptions, Reads
from strandline.analyses.distributions.reading.psi_matrix import read_psi
from strandline.analyses.distributions.reading.psi_sources import CellColumns
from strandline.analyses.distributions.survey.preview import preview_matrix
from strandline.inputs.groups import Groups
from strandline.results.preview import Preview


def preview(psi: Psi, groups: Groups | None, reads: Reads | None, group_by: str | None, reading: PsiOptions) -> Preview:
    return preview_matrix(read_psi(psi, groups, reads, reading, CellColumns(group_by), start_only=True), group_by)
