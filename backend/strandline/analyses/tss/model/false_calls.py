"""Each site's chance of being no start site, whose mean over the calls is the run's share of false calls.

Peaks are a mixture of start sites and other 5′ ends (Efron et al. 2001). Two witnesses tell them apart, and neither
depends on a peak's height: the promoter box, and how the reads divide between the enriched libraries and the controls.
The share of start sites is fitted anew for each height of step, so no caller's score enters the estimate. All
conditions are heard, since the one in which a site scores best would flatter it.
"""

from collections.abc import Sequence

import numpy as np
from scipy import special

from strandline.analyses.tss.model.enrichment import fit_shares, log_ratio
from strandline.analyses.tss.model.signals import Starts
from strandline.analyses.tss.model.step_test import Evidence
from strandline.analyses.tss.model.steps import peaks, step_of
from strandline.analyses.tss.model.study import StartSiteStudy
from strandline.contract.arrays import FloatArray, IntArray

_STEP_CLASSES = (2, 3, 4, 6, 10, 20, 50)
_MOST_IN_CLASS = 4000
_FEWEST_PEAKS = 100
_DECOY_OFFSET = 50
"""This far downstream of a peak, the sequence is that of a transcript and holds no promoter of the peak's."""
_MOST_BOX_SCORE = 8


def false_chances(study: StartSiteStudy, evidence: Sequence[Evidence], at: IntArray) -> FloatArray:
    """For each of these places. All NaN if the study has neither witness, or too few peaks to fit."""
    axis, pairs = study.axis, list(zip(study.conditions, evidence, strict=True))
    controlled = [(condition, found.background) for condition, found in pairs if found.background]
    promoters = [found.promoters for found in evidence if found.promoters and found.has_promoter]
    # Peaks of the enriched reads alone would be chosen for the very excess that is to be judged.
    starts = Starts.total([one.all_starts if found.background else one.starts for one, found in pairs])
    every = peaks(axis, starts)
    every = every[study.conditions[0].is_counted(every)]
    if not (controlled or promoters) or len(every) < _FEWEST_PEAKS:
        return np.full(len(at), np.nan)

    def box(places: IntArray) -> FloatArray:
        scores = [one.box_score(study.encoded[0], places, axis.folds(places)) for one in promoters]
        return np.asarray(np.log(np.exp(np.minimum(scores or [np.zeros(1)], _MOST_BOX_SCORE)).mean(axis=0)))

    def division(places: IntArray) -> FloatArray:
        k, m, expected = np.zeros((3, len(places)))
        for condition, background in controlled:
            enriched, control = condition.starts[places], condition.control_starts[places]
            k, m, expected = k + enriched, m + control, expected + (enriched + control) / (1 + 1 / background)
        return log_ratio(k, m, (expected + 1e-9) / (k + m - expected + 1e-9))

    # A likelihood ratio averages 1 where there is nothing. Real genomes hold more boxes than shuffled ones do.
    excess = max(np.log(np.exp(box(_thinned(every) + _DECOY_OFFSET)).mean()), 0)
    step_class = np.digitize(step_of(axis, starts, every), _STEP_CLASSES)
    log_odds = np.empty(len(_STEP_CLASSES) + 1)
    for number in range(len(log_odds)):
        members = _thinned(every[step_class == number])
        # One sure site and one sure other end keep a small class from claiming certainty.
        ratios = np.r_[box(members) - excess + division(members), 30, -30]
        site, other = fit_shares(np.column_stack([ratios, np.zeros(len(ratios))]))[0]
        log_odds[number] = np.log(site / other)
    prior = log_odds[np.digitize(step_of(axis, starts, at), _STEP_CLASSES)]
    return np.asarray(special.expit(-(prior + box(at) - excess + division(at))))


def _thinned(at: IntArray) -> IntArray:
    return at[:: len(at) // _MOST_IN_CLASS + 1]
