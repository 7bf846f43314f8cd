"""Simulated differences: counts under two conditions, and a genome's relatives."""

import numpy as np

from strandline.analyses.tss.model.axis import Axis
from strandline.analyses.tss.model.simulated_reads import log_normal
from strandline.contract.arrays import BoolArray, FloatArray, IntArray

_LETTERS = np.frombuffer(b"ACGTN", np.uint8)


def simulate_counts(rng: np.random.Generator, log2_changes: FloatArray, replicates: int = 3) -> IntArray:
    """Shape (sites, 2 × replicates), the baseline first. Negative binomial, with a dispersion that varies by site."""
    sites = len(log2_changes)
    means = log_normal(rng, 40, 1.4, sites)[:, None] * rng.uniform(0.7, 1.4, 2 * replicates)
    means[:, replicates:] *= 2 ** log2_changes[:, None]
    dispersions = log_normal(rng, 0.05, 0.7, sites)[:, None]
    return np.asarray(rng.poisson(means * rng.gamma(1 / dispersions, dispersions, means.shape)))


def simulate_relative(
    rng: np.random.Generator, axis: Axis, sequence: bytes, sites: IntArray, divergence: float = 0.02
) -> tuple[bytes, IntArray, BoolArray]:
    """A relative of a one-replicon genome: substitutions, small deletions, a lost island, an inversion, a new origin.

    Returns its sequence, each site's signed position in it (negative on the reverse strand, 0 if lost), and whether a
    substitution hit one of the three bases that a σ70 promoter needs most.
    """
    length = len(sequence)
    codes = axis.encode({axis.names[0]: sequence})[0][axis.offsets[0] :][:length]
    hit = rng.random(length) < divergence
    codes = np.where(hit, (codes + rng.integers(1, 4, length)) % 4, codes)
    kept = rng.random(length) > divergence / 20
    island = rng.integers(length // 2, length - length // 16)
    kept[island : island + length // 16] = False
    # Each base of the relative, as the signed position that it came from.
    source = np.flatnonzero(kept) + 1
    first = rng.integers(length // 10, length // 5)
    source[first : first + length // 5] = -source[first : first + length // 5][::-1]
    source = np.roll(source, rng.integers(length // 20))
    bases = np.where(source > 0, codes[np.abs(source) - 1], 3 - codes[np.abs(source) - 1])
    moved = np.zeros(length + 1, np.int64)
    moved[np.abs(source)] = np.sign(source) * np.arange(1, len(source) + 1)
    _, position, reverse = axis.locate(sites)
    direction = np.where(reverse, -1, 1)
    needed = (position[:, None] - 1 + direction[:, None] * np.array([-12, -11, -7])) % length
    return _LETTERS[bases].tobytes(), moved[position] * direction, hit[needed].any(axis=1)
