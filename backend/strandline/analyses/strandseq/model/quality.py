"""Which cells can be used, and which have uneven coverage."""

from dataclasses import dataclass

import numpy as np

from strandline.analyses.strandseq.model.coverage import NORMAL_MAD, Coverage, in_bins, some_cells
from strandline.analyses.strandseq.model.drift import neighbours, steps_between
from strandline.analyses.strandseq.model.own_ploidy import own_copies
from strandline.analyses.strandseq.model.ploidy import CLEAN
from strandline.contract.arrays import BoolArray, FloatArray, IntArray, TextArray
from strandline.contract.parallel import map_chunks

LOW_COVERAGE, NOT_STRAND_SPECIFIC = "low coverage", "not strand-specific"
TWO_CELLS, TOO_MANY_COPIES, UNCLEAR_PLOIDY = "two cells or tetraploid", "too many copies", "unclear ploidy"
LEAST_PURITY = 0.05
MOST_BACKGROUND = 0.12
"""Background varies along the genome. Beyond this, its peaks pass for exchanges."""
ENOUGH_CHROMOSOMES = 8
_ENOUGH_IN_ALL = 10
_LINKED, _FEWEST_TO_LINK, _MOST_TO_LINK = 0.9, 12, 2000
_DOUBLET_WINDOW = 5_000_000
MOST_OFF_GRID = 0.15
_MOST_SINGLE_STRANDED = 0.7
"""Of what one cell is expected to have. Two diploid cells have a quarter of that, and two triploid ones an eighth."""
_FEWEST_WINDOWS = 8
_SAME_DEPTH = 0.2
_PUREST = 0.05
_NOISIER = 2
_WAVE_WINDOW = 2_000_000
_FEWEST_TO_COMPARE = 8
_LEAST_LEVEL = 0.25
_OWN_STEPS = 4
_MOVES_THE_MEDIAN = 1 / 3


@dataclass(frozen=True)
class Quality:
    median: FloatArray
    purity: FloatArray
    """Near 1 / ploidy for a good library, and near 0 if both strands were sequenced everywhere."""
    off_grid: FloatArray
    """See `doublets`."""
    background: FloatArray
    """Of the libraries that are dropped for it; otherwise NaN."""
    reason: TextArray
    """Why the cell is dropped; empty if it passes."""


def check_cells(
    watson: FloatArray, crick: FloatArray, usable: IntArray, chromosome: IntArray, min_reads: float
) -> Quality:
    """`chromosome` is that of each of the `usable` bins."""
    median, purity = np.zeros(len(watson)), np.full(len(watson), np.nan)

    def measure(span: slice) -> None:
        for cell in range(span.start, span.stop):
            w, c = watson[cell].take(usable).astype(float), crick[cell].take(usable).astype(float)
            reads, lean = w + c, w - c
            # Among so many ties, sorting is several times faster than `np.median`.
            median[cell] = np.sort(reads)[[(len(reads) - 1) // 2, len(reads) // 2]].mean()
            if (pairs := reads @ reads - reads.sum()) > 0:
                purity[cell] = (lean @ lean - reads.sum()) / pairs

    list(map_chunks(measure, some_cells(len(watson) if len(usable) else 0)))
    thin, mixed = (median < min_reads) | (median == 0), ~(purity >= LEAST_PURITY)
    chromosomes = 0
    if (mixed & ~thin).any():
        chromosomes = independent_chromosomes(in_bins(watson, usable), in_bins(crick, usable), chromosome)
    # On a few chromosomes a good cell may be WC throughout by chance, but a whole sample will not be.
    telling = chromosomes >= ENOUGH_CHROMOSOMES or (
        mixed[~thin].all() and chromosomes * (~thin).sum() >= _ENOUGH_IN_ALL
    )
    reason = np.select([thin, mixed & telling], [LOW_COVERAGE, NOT_STRAND_SPECIFIC], "").astype(object)
    return Quality(median, purity, np.full(len(watson), np.nan), np.full(len(watson), np.nan), reason)


def independent_chromosomes(watson: FloatArray, crick: FloatArray, chromosome: IntArray) -> int:
    """Contigs of one chromosome inherit their strands together, and count once."""
    first = np.flatnonzero(np.diff(chromosome, prepend=-1))
    if len(watson) < _FEWEST_TO_LINK or len(first) > _MOST_TO_LINK:
        return len(first)
    w, c = (np.add.reduceat(reads, first, axis=1) for reads in (watson, crick))
    lean = (w - c) / np.maximum(w + c, 1)
    lean /= np.maximum(np.linalg.norm(lean, axis=0), 1e-9)
    return int((~np.tril(np.abs(lean.T @ lean) > _LINKED, -1).any(axis=1)).sum())


def doublets(coverage: Coverage, copies: IntArray) -> tuple[FloatArray, BoolArray]:
    """The share of each library's genome whose strands need twice the `copies` of its bins, and if it is two cells.

    N copies make the Watson share a multiple of 1 / N, and two cells in one well put half of the genome in between.
    So does a cell that has gained most of its chromosomes, which is therefore judged again by its own copies.
    The share is NaN where too few windows can tell.
    """
    first, filled = coverage.windows(_DOUBLET_WINDOW)
    watson, crick = coverage.strand_sums(first)
    chromosome, own = coverage.bins.chromosome[first], coverage.background
    normal = np.rint(np.add.reduceat(copies, first) / np.diff(first, append=len(copies))).astype(np.int64)
    ploidy, chromosomes = np.tile(normal, (len(watson), 1)), independent_chromosomes(watson, crick, chromosome)
    # Two cells can pass for one with much background, so a library is allowed little more of it than the others have.
    # One with too much is dropped anyway, and the question is only why.
    allowed = np.where(own > MOST_BACKGROUND, own, np.minimum(own, _NOISIER * np.median(own)))
    off_share, two = _off_grid(watson, crick, ploidy, allowed, filled, chromosome)
    for cell in np.flatnonzero(two):
        expected = filled * normal * (watson[cell] + crick[cell]).sum() / (filled @ normal)
        ploidy[cell] = own_copies(watson[cell], crick[cell], expected, normal, chromosomes, own[cell])[1]
    if (ploidy != normal).any():
        off_share, two = _off_grid(watson, crick, ploidy, allowed, filled, chromosome)
    return off_share, two


def _off_grid(
    watson: FloatArray,
    crick: FloatArray,
    ploidy: IntArray,
    background: FloatArray,
    filled: FloatArray,
    chromosome: IntArray,
) -> tuple[FloatArray, BoolArray]:
    """Each library's share for `doublets`, and if it is two cells. The first three have the shape (cells, windows).

    A gained chromosome is off the grid too, but it also has more reads; and so is an exchange, but in one window alone.
    """
    reads = np.maximum(watson + crick, 1)
    level = reads / np.median(reads / reads.sum(axis=1, keepdims=True), axis=0)
    usual_depth = np.abs(np.log(level / np.median(level, axis=1, keepdims=True))) < _SAME_DEPTH
    extra = background[:, None] - CLEAN
    share, tolerance = watson / reads, 0.24 * (1 - 2 * extra) / ploidy
    # The tolerance must be two binomial standard errors.
    telling = usual_depth & (filled >= 0.5) & (reads >= tolerance**-2)
    # The background shows where all templates are on one strand, and two cells leave few such windows.
    purest = np.quantile(np.minimum(share, 1 - share), _PUREST, axis=1, keepdims=True, method="lower")
    stray = np.maximum(np.minimum(purest, 0.15 / ploidy), extra)
    templates = (ploidy * (share - stray) / (1 - 2 * stray)).clip(0, ploidy)
    off_grid = np.abs(templates - np.rint(templates)) * (1 - 2 * stray) / ploidy > tolerance
    pairs = telling[:, :-1] & telling[:, 1:] & (np.diff(chromosome) == 0)
    odd = pairs & off_grid[:, :-1] & off_grid[:, 1:] & (np.abs(np.diff(share)) < tolerance[:, 1:])
    # Where there are several chromosomes, a single odd one is aneuploid.
    _, of_pair = np.unique(chromosome[1:], return_inverse=True)
    spread = np.array([np.count_nonzero(np.bincount(of_pair[row])) for row in odd])
    odd[spread < min(2, of_pair.max(initial=0) + 1)] = False
    tested = pairs.sum(axis=1)
    off_share = np.where(tested >= _FEWEST_WINDOWS, odd.sum(axis=1) / np.maximum(tested, 1), np.nan)

    # Homologues of uneven depth are off the grid too, but leave as much on a single strand as any cell has.
    single_stranded = ((np.rint(templates) % ploidy == 0) & ~off_grid) @ filled
    two = (off_share > MOST_OFF_GRID) & (single_stranded < _MOST_SINGLE_STRANDED * (2.0 ** (1 - ploidy) @ filled))
    return off_share, two


def waviness(
    coverage: Coverage, p: FloatArray, true_steps: list[tuple[BoolArray, IntArray]]
) -> tuple[FloatArray, BoolArray]:
    """How much neighbouring 2 Mb windows differ beyond counting noise, and which cells stand out for it.

    `true_steps` has the carriers of each gain or loss that is no wave, and its first and last bin among all bins.
    """
    first, filled = coverage.windows(_WAVE_WINDOW)
    reads = np.add(*coverage.strand_sums(first))
    totals = reads.sum(axis=1, keepdims=True)
    expected = totals * np.median(reads / totals, axis=0)
    # Where most cells have lost both copies, the few that have not would all look like a wave.
    level = expected[0] / filled
    good = (filled >= 0.5) & (level > _LEAST_LEVEL * np.median(level))
    left = neighbours(good, coverage.bins.chromosome[first])
    if len(reads) < _FEWEST_TO_COMPARE or not len(left):
        return np.full(len(reads), np.nan), np.zeros(len(reads), dtype=bool)
    step, variances = steps_between(reads, expected, p, left)
    noise = variances.mean(axis=1)
    at_an_end = np.zeros(reads.shape, dtype=bool)
    for carriers, ends in true_steps:
        # A large clone moves the median, and then the cells without its variant step against that.
        stepping = carriers | (carriers.mean() > _MOVES_THE_MEDIAN)
        at_an_end[np.ix_(stepping, np.searchsorted(coverage.index[first], ends, side="right") - 1)] = True
    # Waves recur all over the genome. The few large steps at the ends of a cell's own variants are no waves either.
    squares = np.sort(np.where(at_an_end[:, left] | at_an_end[:, left + 1], noise[:, None], step**2), axis=1)
    own = min(_OWN_STEPS, len(left) - 1)
    excess = np.minimum(squares, squares[:, -1 - own, None]).mean(axis=1) - noise
    # Compared as variances: most cells' waviness is zero, which would leave no spread to judge by.
    spread = NORMAL_MAD * np.median(np.abs(excess - np.median(excess)))
    beyond_chance = excess > 4 * noise * np.sqrt(3 / len(left))
    return np.sqrt(np.maximum(excess, 0) / 2), (excess > np.median(excess) + 5 * spread) & beyond_chance
