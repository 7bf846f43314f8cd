"""Hartigan's dip test of unimodality (Hartigan and Hartigan 1985, section 4).

`python -m strandline.analyses.distributions.model.dip` simulates the table of null quantiles again.
"""

from functools import cache
from pathlib import Path

import numpy as np

from strandline.analyses.distributions.model.labels import BIMODAL, UNIMODAL
from strandline.analyses.distributions.model.ragged import Distributions
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.kernels import kernel

_TABLE = Path(__file__).with_name("dip_quantiles.tsv")
_SIZES = (*range(4, 16), 17, 20, 25, 30, 40, 50, 70, 100, 150, 250, 500, 1000, 2500, 10_000)
_TAILS = (
    0.999, 0.99, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2,
    0.15, 0.1, 0.07, 0.05, 0.03, 0.02, 0.01, 0.005, 0.002, 0.001,
)  # fmt: skip


def dips(distributions: Distributions) -> FloatArray:
    """The largest gap between each distribution function and the unimodal one that is nearest to it."""
    found = np.zeros(len(distributions))
    _dips(distributions.ordered(distributions.psi), distributions.starts, found)
    return found


def dip_p_values(dip: FloatArray, sizes: IntArray) -> FloatArray:
    """Against the uniform distribution. The table ends at 0.001, which stands for "that or less"."""
    p = np.ones(len(dip))
    for n in np.unique(sizes[sizes >= _SIZES[0]]):
        # The dip shrinks as the root of n, so the scaled quantiles change little between tabulated sizes.
        quantiles = np.array([np.interp(np.log(n), np.log(_SIZES), column) for column in _null_quantiles().T])
        rows = (sizes == n) & (dip > 0.5 / n + 1e-12)
        p[rows] = np.exp(np.interp(dip[rows] * np.sqrt(n), quantiles, np.log(_TAILS), left=0))
    return p.round(6)


def dip_labels(p: FloatArray) -> IntArray:
    return np.where(p < 0.05, BIMODAL, UNIMODAL).astype(np.int8)


@cache
def _null_quantiles() -> FloatArray:
    return np.loadtxt(_TABLE)[:, 1:]


@kernel
def _dips(ordered: FloatArray, starts: IntArray, found: FloatArray) -> None:
    for row in range(len(found)):
        n = starts[row + 1] - starts[row]
        # At each distinct value x, the distribution function (in cells) jumps from `before` to `after`.
        x, steps = np.empty(n), np.zeros(n + 1)
        count = 0
        for cell in range(n):
            value = ordered[starts[row] + cell]
            if count == 0 or value != x[count - 1]:
                x[count] = value
                count += 1
            steps[count] = cell + 1
        before, after = steps[:-1], steps[1:]
        minorant, majorant = np.empty(n), np.empty(n)
        lower_knots, upper_knots = np.empty(n, np.int64), np.empty(n, np.int64)
        # The modal interval [low, high] narrows until the gap inside it is no larger than the error outside.
        low, high, error = 0, count - 1, 0.0
        while low < high:
            lower = lower_knots[: _hull(x, before, low, high, 1.0, lower_knots, minorant)]
            upper = upper_knots[: _hull(x, after, low, high, -1.0, upper_knots, majorant)]
            gap, widest = -1.0, low
            for knots in (lower, upper):
                for at in knots:
                    if majorant[at] - minorant[at] > gap:
                        gap, widest = majorant[at] - minorant[at], at
            if gap <= error:
                break
            new_low, new_high = low, high
            for at in lower:
                new_low = at if at <= widest else new_low
            for at in upper[::-1]:
                new_high = at if at >= widest else new_high
            for at in range(low, new_low):
                error = max(error, after[at] - minorant[at])
            for at in range(new_high + 1, high + 1):
                error = max(error, majorant[at] - before[at])
            low, high = new_low, new_high
        found[row] = error / (2 * n)


@kernel
def _hull(x: FloatArray, y: FloatArray, low: int, high: int, side: float, knots: IntArray, fitted: FloatArray) -> int:
    """The greatest convex minorant (side 1) or least concave majorant (-1): its knots, and its value at each x."""
    count = 0
    for at in range(low, high + 1):
        while count >= 2:
            first, last = knots[count - 2], knots[count - 1]
            if side * ((y[at] - y[last]) * (x[last] - x[first]) - (y[last] - y[first]) * (x[at] - x[last])) > 0:
                break
            count -= 1
        knots[count] = at
        count += 1
    for knot in range(count - 1):
        first, last = knots[knot], knots[knot + 1]
        for at in range(first, last):
            fitted[at] = y[first] + (y[last] - y[first]) * ((x[at] - x[first]) / (x[last] - x[first]))
    fitted[high] = y[high]
    return count


def _tabulate() -> None:
    rng = np.random.default_rng(1985)
    rows = []
    for n in _SIZES:
        batches = 200 if n <= 250 else 40
        null = np.concatenate([dips(Distributions.of(rng.random((500, n)))) for _ in range(batches)])
        rows.append([n, *np.quantile(null * np.sqrt(n), 1 - np.array(_TAILS))])
    about = "Root n times the dip that uniform samples of size n exceed with each probability."
    header = f"{about}\n100,000 samples each up to n = 250, then 20,000.\nn\t" + "\t".join(map(str, _TAILS))
    np.savetxt(_TABLE, rows, fmt="%.5g", delimiter="\t", header=header)


if __name__ == "__main__":
    _tabulate()
