"""How often shuffling cells between two groups would give a voyage as long as the one seen.

A shuffle only redistributes the low, high and middle cells, so the permutation p-value is a sum of
hypergeometric terms and needs no sampling.
"""

import math
from functools import cache

import numpy as np
from scipy import special

from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.kernels import kernel

SMALLEST_P = 1e-300
LARGE_VARIANCE = 250.0
"""Above this variance of a count, which takes at least 4,000 cells, its tails come from a saddlepoint formula."""
_NEGLIGIBLE = 1e-14


def log_factorials(most: int) -> FloatArray:
    return _log_factorials(int(most).bit_length())


@cache
def _log_factorials(bits: int) -> FloatArray:
    return special.gammaln(np.arange(1 << bits) + 1.0)


def voyage_p_values(
    one: IntArray, other: IntArray, *, large_variance: float = LARGE_VARIANCE
) -> tuple[FloatArray, BoolArray]:
    """Each p-value, and whether it is exact. A row of either group holds its low cells, high cells and all cells."""
    p, exact = np.empty(len(one)), np.empty(len(one), np.bool_)
    one, other = (np.require(counts, np.int64, ["C", "W"]) for counts in (one, other))
    _p_values(one, other, log_factorials((one + other).max(initial=1)), float(large_variance), p, exact)
    return np.clip(p, SMALLEST_P, 1), exact


@kernel
def _p_values(
    one: IntArray, other: IntArray, log_factorial: FloatArray, large_variance: float, p: FloatArray, exact: BoolArray
) -> None:
    """Sum, over the first group's low cells a, the chance that its high cells b put it outside the circle."""
    for row in range(len(p)):
        a_seen, b_seen, size = one[row, 0], one[row, 1], one[row, 2]
        low, high, cells = a_seen + other[row, 0], b_seen + other[row, 1], size + other[row, 2]
        middle = cells - low - high
        p[row], exact[row] = 1.0, True
        if a_seen * cells == low * size and b_seen * cells == high * size:
            continue
        seen = _chance(a_seen, low, cells - low, size, log_factorial)
        seen *= _chance(b_seen, high, middle, size - a_seen, log_factorial)
        total = 0.0
        mode = (size + 1) * (low + 1) // (cells + 2)
        for step in (1, -1):
            a = mode if step > 0 else mode - 1
            while max(0, size - (cells - low)) <= a <= min(low, size):
                chance = _chance(a, low, cells - low, size, log_factorial)
                if chance <= _NEGLIGIBLE * max(total, seen):
                    break
                slack = (a - a_seen) * ((a + a_seen) * cells - 2 * low * size)
                below, above = _circle(slack, b_seen, high * size, cells)
                drawn, rest = size - a, high + middle
                if above - below <= 1:
                    total += chance
                elif rest > 1 and drawn * (rest - drawn) * (high / rest) * (middle / rest) > large_variance * (
                    rest - 1
                ):
                    exact[row] = False
                    total += chance * _saddlepoint_tail(above, high, middle, drawn, log_factorial)
                    total += chance * _saddlepoint_tail(drawn - below, middle, high, drawn, log_factorial)
                else:
                    total += chance * upper_tail(above, high, middle, drawn, log_factorial)
                    total += chance * upper_tail(drawn - below, middle, high, drawn, log_factorial)
                a += step
        p[row] = total


@kernel
def _circle(slack: int, b_seen: int, centre: int, cells: int) -> tuple[int, int]:
    """The counts b, nearest to centre / cells on each side, whose voyage is at least as long as the one seen.

    The test is a difference of squared lengths in whole numbers, so ties are exact and a million cells fit.
    """
    radius = math.sqrt(max(0.0, float(b_seen * cells - centre) ** 2 - float(slack) * cells))
    inside = centre // cells
    above = max(inside + 1, int((centre + radius) / cells) - 1)
    while slack + (above - b_seen) * ((above + b_seen) * cells - 2 * centre) < 0:
        above += 1
    below = min(inside, int((centre - radius) / cells) + 2)
    while slack + (below - b_seen) * ((below + b_seen) * cells - 2 * centre) < 0:
        below -= 1
    return below, above


@kernel
def _chance(count: int, good: int, bad: int, drawn: int, log_factorial: FloatArray) -> float:
    """The hypergeometric probability of `count` good ones among those drawn."""
    ways = log_factorial[good] - log_factorial[count] - log_factorial[good - count]
    ways += log_factorial[bad] - log_factorial[drawn - count] - log_factorial[bad - drawn + count]
    return math.exp(ways - log_factorial[good + bad] + log_factorial[drawn] + log_factorial[good + bad - drawn])


@kernel
def upper_tail(least: int, good: int, bad: int, drawn: int, log_factorial: FloatArray) -> float:
    """The hypergeometric probability of at least `least` good ones among those drawn."""
    if least > min(good, drawn):
        return 0.0
    if least <= max(0, drawn - bad):
        return 1.0
    # Sum the tail that falls away from the mode.
    flipped = least * (good + bad) < drawn * good
    if flipped:
        least, good, bad = drawn - least + 1, bad, good
    term = total = _chance(least, good, bad, drawn, log_factorial)
    for count in range(least, min(good, drawn)):
        term *= (good - count) * (drawn - count) / ((count + 1) * (bad - drawn + count + 1))
        total += term
        if term <= _NEGLIGIBLE * total:
            break
    return 1 - total if flipped else total


@kernel
def _saddlepoint_tail(least: int, good: int, bad: int, drawn: int, log_factorial: FloatArray) -> float:
    """`upper_tail` in constant time, with a small relative error far into the tail (Skovgaard 1987)."""
    everything, left = good + bad, good + bad - drawn
    k = least - 0.5
    table = (k, good - k, drawn - k, bad - drawn + k)
    excess = k - drawn * good / everything
    # The formula is poor where the table has a small count, and 0 / 0 at the mean.
    if min(table) < 10 or abs(excess) < 0.25:
        return upper_tail(least, good, bad, drawn, log_factorial)
    deviance = 0.0
    for count, shift in zip(table, (excess, -excess, -excess, excess)):  # noqa: B905 (numba takes no `strict`)
        deviance += 2 * count * math.log1p(shift / (count - shift))
    w = math.copysign(math.sqrt(deviance), excess)
    root_odds = math.sqrt(table[0] * table[3] / (table[1] * table[2]))
    spread = table[0] * table[1] * table[2] * table[3] * everything / (float(good) * bad * drawn * left)
    u = (root_odds - 1 / root_odds) * math.sqrt(spread)
    return math.erfc(w / math.sqrt(2)) / 2 + math.exp(-deviance / 2) / math.sqrt(2 * math.pi) * (1 / u - 1 / w)
