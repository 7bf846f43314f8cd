"""Each cell's depth, dispersion and background, fitted together with its strand states."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from strandline.analyses.strandseq.model import statuses as st
from strandline.analyses.strandseq.model.coverage import Coverage, some_cells
from strandline.analyses.strandseq.model.depth import GcLevels, shared_bias
from strandline.analyses.strandseq.model.drift import drift_of_windows, fit_drift, log_ratios, rough_drift, well_filled
from strandline.analyses.strandseq.model.excursions import judge_excursions
from strandline.analyses.strandseq.model.fine_drift import FINE_MB, FineDrift, fit_fine_drift
from strandline.analyses.strandseq.model.imbalance import fit_imbalance
from strandline.analyses.strandseq.model.likelihood import DRIFT_MB
from strandline.analyses.strandseq.model.own_changes import changes_by_strands, local_steps
from strandline.analyses.strandseq.model.own_ploidy import own_copies
from strandline.analyses.strandseq.model.paths import (
    LONGEST_INVERSION_MB,
    SWITCH_COST,
    Known,
    copy_paths,
    grounds_of_cells,
    none_known,
    path_weights,
)
from strandline.analyses.strandseq.model.quality import independent_chromosomes
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.parallel import map_chunks, spans

_FIRST_BACKGROUND, _PRIOR_READS = 0.05, 100
_CELLS_AT_ONCE = 8
_LEAST_SWITCH_COST = 6.0
_LEAST_NORMAL = 0.2


@dataclass(frozen=True)
class Fit:
    """One value per cell, unless a shape is given."""

    depth: FloatArray
    """Reads in an average bin with two copies."""
    p: FloatArray
    """The negative binomial's p: the mean over the variance."""
    background: FloatArray
    """The share of reads on the wrong strand."""
    gc_slope: FloatArray
    """The change in log depth for each point of GC; NaN if the bins' GC is unknown."""
    fine_drift: FineDrift
    local_drift: FloatArray
    broad_drift: FloatArray
    imbalance: FloatArray
    """How far uneven homologues move the Watson share; see `fit_imbalance`."""
    allowed_imbalance: FloatArray
    """The same, with a stand-in where it is NaN."""
    residuals: FloatArray
    """Shape (cells, windows): the log of reads seen over expected in 5 Mb, without the cell's own gains and losses."""
    longest_inversion_mb: FloatArray
    """Shape (cells, 2): beyond it, this cell's own inversion of one homologue, or of more, is taken for exchanges."""
    patchy: BoolArray
    """Its background comes in patches: it has far more brief excursions than exchanges explain."""
    exposure: FloatArray
    """Shape (bins,): the track's, times the bias that the cells share."""
    gc_level: IntArray
    """Shape (bins,)."""
    depth_by_gc: FloatArray
    """Shape (cells, levels)."""
    path: IntArray
    """Shape (cells, bins): the class that the reads show."""
    ground: IntArray
    """Shape (cells, bins): the templates that the cell inherited."""

    @property
    def drift(self) -> FloatArray:
        """Over 5 Mb."""
        return np.asarray(np.hypot(self.local_drift, self.broad_drift))

    def expected(self, cell: int, bins: slice = slice(None)) -> FloatArray:
        """The reads of two copies in each bin."""
        return np.asarray(self.exposure[bins] * self.depth_by_gc[cell].take(self.gc_level[bins]))


class _Cell(NamedTuple):
    depth: float
    p: float
    background: float
    gc_slope: float
    by_gc: FloatArray
    switch_cost: float = SWITCH_COST


def fit_cells(coverage: Coverage) -> Fit:
    """Each cell is traced twice: once to learn which of its bins are normal, and again with what those show."""
    cells, gc = len(coverage.watson), GcLevels(coverage.known.gc[coverage.index])
    path, ground = np.zeros((2, *coverage.watson.shape), dtype=np.int8)
    chunks = [range(cells)[span] for span in spans(cells, _CELLS_AT_ONCE)]
    tracer = _Tracer(coverage, gc, path, coverage.exposure)
    sums, dispersions = np.zeros((3, len(coverage.bins))), []
    for some_sums, some_p in map_chunks(tracer.first_pass, chunks, stage="Fitting the cells"):
        sums += some_sums
        dispersions += some_p
    exposure = coverage.exposure * shared_bias(coverage, sums[0], sums[1], sums[2], float(np.median(dispersions)))

    own_ploidy, tracer = tracer.own_ploidy, _Tracer(coverage, gc, path, exposure)
    parts = [cell for some in map_chunks(tracer.second_pass, chunks, stage="Finding strand states") for cell in some]
    fitted, by_window, by_fine_window = zip(*parts, strict=True)
    seen, expected, stepped = np.stack(by_window, axis=1)
    depth, p, background, gc_slope, by_gc, _ = map(np.array, zip(*fitted, strict=True))

    def find_grounds(known: Known, longest: FloatArray) -> None:
        def of_some(some: slice) -> None:
            ground[some] = grounds_of_cells(path[some], known, coverage.edges, coverage.ploidy, bin_mb, longest[some])

        list(map_chunks(of_some, some_cells(cells)))

    bin_mb = coverage.bin_size / 1e6
    find_grounds(none_known(len(exposure)), np.full((cells, 2), LONGEST_INVERSION_MB))
    known, longest, patchy, exchanged = judge_excursions(coverage, path, ground)
    find_grounds(known, longest)
    for cell, first, after, shown, stretch in zip(*exchanged, strict=True):
        ground[cell, first:after] = st.FIRST_GROUND[coverage.ploidy[stretch]] + st.CLASS_WATSON[shown]
    by_gc = depth[:, None] * by_gc
    imbalance, too_uneven = fit_imbalance(
        coverage, path, ground, background, lambda cell: exposure * by_gc[cell].take(gc.of_bin)
    )
    strand_noise = np.column_stack([p, background, np.nan_to_num(imbalance)])
    changes = changes_by_strands(coverage, ground, tracer.windows, expected, strand_noise, own_ploidy)
    expected = np.where(changes == 1, expected + stepped, changes * expected)
    filled = np.diff(tracer.windows, append=len(exposure)) * coverage.bin_size / (DRIFT_MB * 1e6)
    local, broad = fit_drift(seen, expected, p, coverage.stretch[tracer.windows], filled)
    finely, first = np.stack(by_fine_window, axis=1), tracer.fine_windows
    fine = fit_fine_drift(finely[0], finely[1], p, local, coverage.stretch[first], np.diff(first, append=len(exposure)))
    residuals = log_ratios(seen, expected)[:, well_filled(filled)]
    # If a library is too uneven to be measured, all its drift beyond the usual one may come from its homologues.
    unusual = np.sqrt(np.maximum(0, broad**2 - np.median(broad) ** 2))
    allowed = np.where(too_uneven, unusual, np.nan_to_num(imbalance))
    # Uneven homologues move the depth as far, and the depth's own fit takes its largest steps for changes of copies.
    drifts = fine, local, np.fmax(broad, imbalance), imbalance, allowed, residuals
    return Fit(depth, p, background, gc_slope, *drifts, longest, patchy, exposure, gc.of_bin, by_gc, path, ground)


class _Tracer:
    """Fills in the rows of `path`, and which cells have their `own_ploidy`."""

    def __init__(self, coverage: Coverage, gc: GcLevels, path: IntArray, exposure: FloatArray) -> None:
        self.coverage, self.gc, self.path, self.exposure = coverage, gc, path, exposure
        self.of_normal_copies = exposure * coverage.copies / 2
        ends = np.column_stack([coverage.edges[:-1], coverage.edges[1:]])
        self.stretches = {ploidy: ends[coverage.ploidy == ploidy] for ploidy in set(coverage.ploidy.tolist())}
        self.windows, self.fine_windows = (
            np.union1d(coverage.bins.windows(int(mb * 1e6)), coverage.edges[:-1]) for mb in (DRIFT_MB, FINE_MB)
        )
        self.chromosomes = independent_chromosomes(coverage.watson, coverage.crick, coverage.bins.chromosome)
        self.first_background = np.maximum(_FIRST_BACKGROUND, coverage.background)
        self.own_ploidy = np.zeros(len(path), dtype=bool)
        self.all_crick = st.GROUND_CLASS[st.FIRST_GROUND[coverage.copies]]
        self.all_watson = (self.all_crick + coverage.copies).astype(np.int8)

    def first_pass(self, cells: range) -> tuple[FloatArray, list[float]]:
        """For `shared_bias`: its three sums over these cells, and their dispersions."""
        sums, dispersions = np.zeros((3, len(self.exposure))), []
        for cell in cells:
            reads = self._reads(cell)
            by_gc, slope = self.gc.fit(reads, self.of_normal_copies)
            depth, p = self._first_guess(cell, reads, self._offered(by_gc))
            self._trace(cell, _Cell(depth, p, self.first_background[cell], slope, by_gc))
            normal, offered = self._normal(cell), self._offered(by_gc)
            seen, offered = reads * normal, offered * normal
            sums[0] += seen
            sums[1] += offered * (seen.sum() / max(offered.sum(), 1e-9))
            sums[2] += normal
            dispersions.append(p)
        return sums, dispersions

    def second_pass(self, cells: range) -> list[tuple[_Cell, FloatArray, FloatArray]]:
        """Each cell's fit; for each of `windows` the reads seen, those expected, and those of `local_steps`; and
        the first two again for `fine_windows`."""
        found: list[tuple[_Cell, FloatArray, FloatArray]] = []
        for cell in cells:
            reads = self._reads(cell)
            fitted = self._refit(cell, reads)
            by_bin = fitted.depth * self._offered(fitted.by_gc)
            seen, expected = (np.add.reduceat(each, self.windows) for each in (reads, by_bin))
            # The path sums its evidence bin by bin, so drift left in would pass for other copies, and hide exchanges.
            drift = rough_drift(seen, expected, fitted.p)
            waves = drift_of_windows(seen, expected, drift)
            self._trace(cell, fitted, np.repeat(waves, np.diff(self.windows, append=len(reads))))
            stepped = local_steps(self.coverage, self.path[cell], self.windows, reads, by_bin, drift)
            finely = np.array([np.add.reduceat(each, self.fine_windows) for each in (reads, by_bin)])
            found.append((fitted, np.array([seen, expected, stepped]), finely))
        return found

    def _first_guess(self, cell: int, reads: FloatArray, offered: FloatArray) -> tuple[float, float]:
        """Depth and p. The variance comes from neighbouring bins: copy-number changes would inflate any other."""
        level = reads / offered
        trimmed = len(level) // 20
        depth = max(0.1, float(np.sort(level)[trimmed : len(level) - trimmed].mean()))
        scatter = np.diff(level) ** 2 @ (offered[1:] * offered[:-1] / (offered[1:] + offered[:-1]))
        by_bin = self.coverage.watson[cell], self.coverage.crick[cell], depth * offered
        watson, crick, expected = (np.add.reduceat(each, self.windows, dtype=float) for each in by_bin)
        normal, background = self.coverage.copies[self.windows], self.coverage.background[cell]
        more, _ = own_copies(watson, crick, expected, normal, self.chromosomes, background)
        self.own_ploidy[cell] = more != 1
        return depth / more, _as_p(depth * (len(level) - 1), float(scatter))

    def _refit(self, cell: int, reads: FloatArray) -> _Cell:
        normal = self._normal(cell)
        enough = normal.mean() > _LEAST_NORMAL and reads @ normal > 0
        weight = normal if enough else 1.0
        by_gc, slope = self.gc.fit(reads * weight, self.of_normal_copies * weight)
        offered = self._offered(by_gc)
        if enough:
            depth = float(reads @ normal / (offered @ normal))
            p = _as_p(normal.sum(), (reads - depth * offered) ** 2 / offered @ normal / depth)
        else:
            depth, p = self._first_guess(cell, reads, offered)
        only_watson, only_crick = self.path[cell] == self.all_watson, self.path[cell] == self.all_crick
        stray = self.coverage.crick[cell] @ only_watson + self.coverage.watson[cell] @ only_crick
        stray += _PRIOR_READS * self.first_background[cell]
        background = max(0.005, float(stray / (reads @ (only_watson | only_crick) + _PRIOR_READS)))
        # A switch costs the log odds against it, so a cell with many exchanges keeps those that lie close together.
        changes = np.flatnonzero(np.diff(self.path[cell]))
        switches = float(normal[changes] @ normal[changes + 1]) - len(self.coverage.ploidy) / 2
        cost = float(np.clip(np.log(2 * len(reads) / max(switches, 1)), _LEAST_SWITCH_COST, SWITCH_COST))
        return _Cell(depth, p, background, slope, by_gc, cost)

    def _reads(self, cell: int) -> FloatArray:
        reads: FloatArray = np.add(self.coverage.watson[cell], self.coverage.crick[cell], dtype=float)
        return reads

    def _offered(self, by_gc: FloatArray) -> FloatArray:
        """The expected reads in each bin at a depth of 1."""
        return self.of_normal_copies * by_gc.take(self.gc.of_bin) if len(by_gc) > 1 else self.of_normal_copies

    def _normal(self, cell: int) -> FloatArray:
        """1 where the path has the normal number of copies, and 0 elsewhere."""
        return np.asarray((self.path[cell] >= self.all_crick) & (self.path[cell] <= self.all_watson), dtype=float)

    def _trace(self, cell: int, fitted: _Cell, waves: FloatArray | None = None) -> None:
        """Only with its `waves` may a cell's depth sag: until then, the path is to find the bins of normal depth."""
        w, c = self.coverage.watson[cell], self.coverage.crick[cell]
        exposure = self.exposure if waves is None else waves * self.exposure
        expected = exposure * (fitted.depth * fitted.by_gc).take(self.gc.of_bin)
        for ploidy, stretches in self.stretches.items():
            weights = path_weights(fitted.p, fitted.background, ploidy, may_sag=waves is not None)
            copy_paths(w, c, expected, *weights, ploidy, fitted.switch_cost, stretches, self.path[cell])


def _as_p(poisson: float, seen: float) -> float:
    return float(np.clip(poisson / max(seen, 1e-9), 0.05, 0.99))


def always_wc(ground: IntArray) -> BoolArray:
    """Bins that are WC in far more than half of the cells: repeats that gather reads from several chromosomes."""
    cells, mixed = len(ground), (ground == st.UNPHASED).sum(axis=0)
    tail = special.bdtrc(np.arange(cells + 1) - 1, cells, 0.5)
    return np.asarray((mixed >= 0.85 * cells) & (tail[mixed] < 0.001))
