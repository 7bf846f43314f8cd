"""How many copies each carrier of an event has gained, lost or inverted.

Carriers need not be alike: a clone that has lost heterozygosity has a variant twice, and amplicons differ from cell to
cell. A carrier's own reads are weighed against the doses that the other carriers show.
"""

import numpy as np
from scipy import special

from strandline.analyses.strandseq.model.events import CLEAR, OwnCalls
from strandline.analyses.strandseq.model.statuses import AMPLIFICATION, STATUSES, haplotype_forms, prior_cost
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.kernels import kernel

_MOST_ROUNDS, _SETTLED = 200, 1e-3
_UNLIKE_THE_REST = float(special.expit(CLEAR))


def find_doses(
    status: int, ratios: dict[int, FloatArray], carries: FloatArray, copies: FloatArray, least_posterior: float
) -> tuple[IntArray, IntArray]:
    """Each cell's dose if it is a carrier, or 0 if that is unclear; and its status, which is `status` unless
    another dose is clear.

    Parameters
    ----------
    ratios
        Each cell's log-likelihood ratio to no variant, for `status` and its rivals.
    carries, copies
        Each cell's chance of being a carrier, and its copies by depth.
    """
    own = STATUSES[status]
    rivals = [number for number in ratios if STATUSES[number].dose and not STATUSES[number].haplotype]
    rivals = [number for number in rivals if own.gained or STATUSES[number].kind == own.kind]
    alike = np.union1d([status], [n for n in rivals if np.sign(STATUSES[n].gained) == np.sign(own.gained)]).astype(int)
    dose = np.array([STATUSES[number].dose for number in alike])
    amplified = np.array([STATUSES[number].kind == AMPLIFICATION for number in alike])
    # Carriers that have inherited a dose share its cost.
    carriers = max(1.0, float(carries.sum()))
    fits = np.array([ratios[number] - prior_cost(number, carriers) / carriers for number in alike])
    if own.kind != AMPLIFICATION:
        # An amplification is free to take any strands, so it needs the depth.
        fits[amplified[:, None] & (copies <= own.ploidy + dose[:, None] - 0.5)] = -np.inf
    doses = np.unique(dose)
    by_dose = np.array([fits[dose == each].max(axis=0) for each in doses])
    chances = _chances(np.exp(by_dose - by_dose.max(axis=0)), carries)
    best = doses[chances.argmax(axis=0)]
    # A cell that differs from its clone is a finding, and among thousands of carriers some would by chance.
    clear = chances.max(axis=0) >= np.where(best == own.dose, least_posterior, max(least_posterior, _UNLIKE_THE_REST))
    # Another variant in the same place, or a wrong strand state, can mimic a dose's strands but not its depth.
    clear &= np.abs(copies - (own.ploidy + np.sign(own.gained) * best)) <= np.abs(copies - own.copies)
    same_kind = np.array([[STATUSES[number].kind == own.kind] for number in alike])
    row = np.where(dose[:, None] == best, fits + CLEAR * same_kind, -np.inf).argmax(axis=0)
    counted = np.where(amplified[row], np.maximum(best, np.rint(copies) - own.ploidy), best).astype(np.int64)
    return counted * clear, np.where(clear & (best != own.dose), alike[row], status)


def own_calls(
    status: int, dose: IntArray, of_dose: IntArray, ratios: dict[int, FloatArray], by_dose: dict[int, FloatArray]
) -> OwnCalls:
    """Add each cell's haplotype, evidence and next best status to what `find_doses` made of `by_dose`.

    `ratios` are those of the statuses that the event was chosen from.
    """
    usual, named, log_ratio = of_dose == status, of_dose, ratios[status].copy()
    for other in np.unique(of_dose[~usual]).tolist():
        log_ratio[of_dose == other] = by_dose[other][of_dose == other]
    if (forms := haplotype_forms(status)) and forms[1] in ratios and status == forms[0]:
        lean = (ratios[forms[1]] - ratios[forms[2]]) * usual
        named = np.select([lean > CLEAR, lean < -CLEAR], forms[1:], of_dose)
    rivals = np.array([number for number in ratios if not STATUSES[number].haplotype], dtype=np.int8)
    is_own = rivals[:, None] == np.where(usual, status - STATUSES[status].haplotype, of_dose)
    fits = np.where(is_own, -np.inf, [ratios[number] for number in rivals])
    return OwnCalls(named.astype(np.int8), dose, log_ratio, rivals[fits.argmax(axis=0)], fits.max(axis=0))


@kernel
def _chances(likelihood: FloatArray, carries: FloatArray) -> FloatArray:
    """Shape (doses, cells). A dose's prior in one cell is 1 plus the other carriers that have it.

    This is the collapsed variational fit of a mixture with a flat prior (Asuncion et al. 2009, arXiv:1205.2662).
    """
    doses, cells = likelihood.shape
    chances, carriers, weights = np.zeros((doses, cells)), np.zeros(doses), np.empty(doses)
    for _ in range(_MOST_ROUNDS):
        before = carriers.copy()
        carriers[:] = 0
        for cell in range(cells):
            total = 0.0
            for dose in range(doses):
                weights[dose] = likelihood[dose, cell] * (1 + before[dose] - carries[cell] * chances[dose, cell])
                total += weights[dose]
            for dose in range(doses):
                chances[dose, cell] = weights[dose] / total
                carriers[dose] += carries[cell] * chances[dose, cell]
        if np.abs(carriers - before).max() < _SETTLED:
            break
    return chances
