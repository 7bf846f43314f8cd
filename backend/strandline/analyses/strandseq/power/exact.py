"""The power of the most powerful test, from the whole distribution of the likelihood ratio. Nothing is simulated.

A distribution here has shape (2, grid): the chances of each rounded log-likelihood ratio under the status to
detect, and under the one to tell it from. Cells add their ratios, so their distributions are convolved.
"""

from collections.abc import Sequence

import numpy as np
from scipy import special

from strandline.analyses.strandseq.model.statuses import Status, strand_weights
from strandline.analyses.strandseq.power.noise import Noise
from strandline.contract.arrays import FloatArray, IntArray

_STEP = 0.04
_REACH = 1000
"""Steps on each side of zero. A ratio beyond them settles the matter anyway."""
_PADDED = 4096
_MOST_COUNTS, _MOST_WAVES = 300, 41
_NEGLIGIBLE = 1e-13


def ratio_distribution(pair: Sequence[Status], ground: int, expected: float, noise: Noise, drift: float) -> FloatArray:
    """For one cell of this ground state, whose two copies would give `expected` reads, give or take `drift`."""
    # Drift moves both strands together. Its steps must be finer than the counts' own spread.
    steps = int(np.clip(10 * drift * np.sqrt(expected * noise.p), 7, _MOST_WAVES)) if drift else 1
    z = np.linspace(-5, 5, steps + 2)[1:-1]
    waves, chances = np.exp(drift * z - drift**2 / 2), special.softmax(-(z**2) / 2)
    mixtures = [status.classes(ground) for status in pair]
    classes = sorted({number for mixture in mixtures for number in mixture})
    watson, crick = (
        dict(zip(classes, _count_chances(np.outer(weights[classes], waves) * expected / 2, noise.p), strict=True))
        for weights in strand_weights(noise.background)
    )
    joint = np.array([sum(share * (watson[n].T * chances) @ crick[n] for n, share in mix.items()) for mix in mixtures])
    joint = joint.reshape(2, -1)
    joint = joint[:, joint.max(axis=0) > _NEGLIGIBLE**1.5]
    ratio = np.log((joint[0] + 1e-300) / (joint[1] + 1e-300))
    step = np.rint(ratio / _STEP).clip(-_REACH, _REACH).astype(np.int64) + _REACH
    return np.array([np.bincount(step, chances, 2 * _REACH + 1) for chances in joint])


def _count_chances(means: FloatArray, p: float) -> FloatArray:
    """Shape (*means.shape, counts). Where counts run into the hundreds, neighbouring ones are pooled."""
    highest = (means + 8 * np.sqrt(means / p) - np.log(_NEGLIGIBLE) / -np.log1p(-p)).max()
    # On the scale of square roots, counts of any size have the same spread.
    pooled = np.unique((np.linspace(0, np.sqrt(highest), _MOST_COUNTS) ** 2).astype(np.int64))
    edges = np.arange(int(highest)) if highest <= _MOST_COUNTS else pooled
    below = special.betainc(means[..., None] * p / (1 - p), edges + 1, p)
    return np.diff(below, axis=-1, prepend=0, append=1).clip(min=0)


def _added(one: FloatArray, other: FloatArray) -> FloatArray:
    total = np.fft.irfft(np.fft.rfft(one, _PADDED) * np.fft.rfft(other, _PADDED), _PADDED)[:, : 4 * _REACH + 1]
    total[total < 1e-16] = 0
    kept = total[:, _REACH : 3 * _REACH + 1].copy()
    kept[:, 0] += total[:, :_REACH].sum(axis=1)
    kept[:, -1] += total[:, 3 * _REACH + 1 :].sum(axis=1)
    return kept


def power_of(distribution: FloatArray, level: float) -> float:
    """Reject at the highest ratios, and at the last of them only by chance, so that the size is exactly `level`."""
    power, size = np.cumsum(np.pad(distribution[:, ::-1], ((0, 0), (1, 0))), axis=1)
    return float(np.interp(level, size, power).clip(0, 1))


def power_by_cells(one_cell: FloatArray, cells: Sequence[int], level: float) -> list[float]:
    """`cells` is ascending."""
    doubled, total, counted, powers = [one_cell], None, 0, [0.0]
    for count in cells:
        if powers[-1] < 1 - 1e-9:
            for bit in range((count - counted).bit_length()):
                if bit == len(doubled):
                    doubled.append(_added(doubled[-1], doubled[-1]))
                if (count - counted) >> bit & 1:
                    total = doubled[bit] if total is None else _added(total, doubled[bit])
        counted = count
        powers.append(power_of(one_cell if total is None else total, level))
    return powers[1:]


def translocation_power(cells: IntArray, error: float, level: float) -> FloatArray:
    """The chance that the two-sided exact binomial test finds two haplotypes that disagree with chance `error`."""
    powers = []
    for count in cells.tolist():
        most = int((2 * special.bdtr(np.arange(count // 2 + 1), count, 0.5) <= level).sum()) - 1
        powers.append(special.bdtr(most, count, error) + special.bdtr(most, count, 1 - error) if most >= 0 else 0.0)
    return np.array(powers)
