"""Describe every event in every group, a block of events at a time. `modality` and `voyages` both start here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from strandline.analyses.distributions.inputs import LabelOptions
from strandline.analyses.distributions.model import bayes, comparison_methods, coverage, dip
from strandline.analyses.distributions.model.labels import (
    BIMODAL,
    EXCLUDED,
    FAMILIES,
    INCLUDED,
    INSUFFICIENT,
    MIDDLE,
    MODALITIES,
    SHAPES,
)
from strandline.analyses.distributions.model.ragged import Distributions
from strandline.analyses.distributions.model.waypoints import histograms, waypoints
from strandline.analyses.distributions.reading.psi_matrix import PsiBlock, PsiMatrix
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.notices import notify
from strandline.contract.parallel import map_chunks, spans

Columns = dict[str, Any]

MOST_ROWS = 20_000_000
_BLOCK_VALUES = 1_500_000
_BLOCK_ROWS = 10_000
_SPARSEST = 0.1
"""Blocks allow for at least this share of measured cells, since some events have far more than the average."""
_FIT_VALUES, _FIT_EVENTS = 5_000_000, 1_500
"""Reads per molecule is fitted on evenly spread events of a matrix that is larger than both of these."""
_LABEL_COLUMNS = ("modality", "bayes", "coverage", "binning", "dip")
_MARVEL_NAMES = (
    *(name.title() if name in SHAPES else name for name in MODALITIES),
    *(f"{name}.{spread}" for name in ("Excluded", "Included") for spread in ("Primary", "Dispersed")),
)


@dataclass(frozen=True)
class Described:
    """One block. It has a row for each event and group, event after event."""

    enough: BoolArray
    """Which rows have enough cells. `distributions` and `histograms` hold only these."""
    distributions: Distributions
    histograms: IntArray
    columns: Columns


class Survey:
    def __init__(
        self,
        matrix: PsiMatrix,
        members: Mapping[str, IntArray],
        settings: LabelOptions,
        *,
        method: str = "bayes",
        also: Sequence[str] = (),
    ) -> None:
        self.matrix, self.settings, self.method, self.also = matrix, settings, method, also
        preset = bayes.PRESETS[settings.preset]
        self.rule = preset if settings.cutoff is None else replace(preset, cutoff=settings.cutoff)
        self.corrects = method == "bayes" and settings.preset == "default"
        self.groups, self.members = list(members), list(members.values())
        self.has_reads = matrix.reads is not None
        if not self.has_reads and (method == "coverage" or settings.reads_per_molecule is not None):
            raise InputError(
                "The coverage model needs read counts.",
                code="no-reads",
                field="reads",
                hint="Give the reads input too.",
            )
        check_size(len(matrix.events), len(members), "group")
        self._own = list(matrix.grouping.members.values())
        self._unions = [np.flatnonzero(np.isin([held[0] for held in self._own], cells)) for cells in self.members]
        measured = max(matrix.measured_share, _SPARSEST) * sum(map(len, self.members))
        self._width = max(len(matrix.cells), int(measured))
        self.blocks = spans(len(matrix.events), max(1, min(_BLOCK_VALUES // self._width, _BLOCK_ROWS // len(members))))
        self.reads_per_molecule = self._reads_per_molecule() if self.has_reads else []
        self._models = {value: coverage.Model.of(value) for value in set(self.reads_per_molecule)}

    @property
    def depth_checked(self) -> bool:
        return self.has_reads and (self.corrects or self.method == "coverage")

    def _distributions(self, block: PsiBlock) -> Distributions:
        if all(len(union) == 1 for union in self._unions):
            return Distributions.of(block.psi, self.members, block.reads)
        # Against the rest, each cell is in many groups. Its missing values are passed over only once.
        return Distributions.of(block.psi, self._own, block.reads).merged(len(self._own), self._unions)

    def _reads_per_molecule(self) -> list[float]:
        if self.settings.reads_per_molecule is not None:
            return [self.settings.reads_per_molecule] * len(self.groups)

        def tally(events: slice) -> tuple[coverage.Tally, IntArray]:
            every = self._distributions(self.matrix.block(events))
            enough = every.sizes >= self.settings.min_cells
            return coverage.Tally.of(every.where(enough)), np.flatnonzero(enough) % len(self.groups)

        events = len(self.matrix.events)
        stride = events // max(_FIT_VALUES // self._width, _FIT_EVENTS)
        blocks = self.blocks if stride <= 1 else spans(events, 15)[::stride]
        fitted = coverage.fit_reads_per_molecule(list(map_chunks(tally, blocks)), len(self.groups))
        unfitted = np.isnan(fitted) & (np.array(list(map(len, self.members))) >= self.settings.min_cells)
        if names := [self.groups[at] for at in np.flatnonzero(unfitted)]:
            notify(
                "reads-per-molecule-assumed",
                f"Reads per molecule cannot be fitted to fewer than {coverage.FEWEST_EVENTS} events, so it was taken "
                f"to be {coverage.ASSUMED:g} in {listing(names)}. If you know it, set the reads-per-molecule option.",
                count=len(names),
                level="warning",
            )
        return [float(value) for value in np.nan_to_num(fitted, nan=coverage.ASSUMED)]

    def describe(self, block: PsiBlock) -> Described:
        every = self._distributions(block)
        enough = every.sizes >= self.settings.min_cells
        distributions = every.where(enough)
        counts = histograms(distributions)
        columns = self._columns(distributions, counts, np.flatnonzero(enough) % len(self.groups))
        columns = {name: _spread(values, enough) for name, values in columns.items()}
        return Described(enough, distributions, counts, {"n": every.sizes} | columns)

    def _columns(self, distributions: Distributions, counts: IntArray, group: IntArray) -> Columns:
        factors = bayes.log2_bayes_factors(distributions, self.rule)
        plain = bayes.bayes_labels(factors, self.rule)
        x, y = waypoints(counts)
        columns: Columns = {"modality": plain, "bayes": plain, "x": x, "y": y}
        columns["mean_psi"] = distributions.sums(distributions.psi) / distributions.sizes
        columns |= {f"log2k_{family}": factors[:, at] for at, family in enumerate(FAMILIES)}
        columns["middle_fits_better"] = bayes.middle_fits_better(factors, plain)
        if self.has_reads:
            posteriors = self._posteriors(distributions, group)
            columns["coverage"] = coverage.coverage_labels(posteriors)
            columns["bimodal_unsupported"] = (plain == BIMODAL) & (columns["coverage"] != BIMODAL)
            columns["median_reads"] = distributions.median_reads()
            columns |= {f"posterior_{shape}": posteriors[:, at] for at, shape in enumerate(SHAPES)}
        columns |= _other_methods(distributions, {self.method, *self.also})
        columns["modality"] = _corrected(columns) if self.corrects else columns[self.method]
        if "marvel" in columns:
            columns["marvel"] = _with_spread(columns["marvel"], columns.pop("dispersed"))
        return columns

    def _posteriors(self, distributions: Distributions, group: IntArray) -> FloatArray:
        tally, posteriors = coverage.Tally.of(distributions), np.empty((len(group), len(SHAPES)))
        of_row = np.array(self.reads_per_molecule)[group]
        for value, model in self._models.items():
            rows = np.flatnonzero(of_row == value)
            posteriors[rows] = model.weigh(tally, rows)[1]
        return posteriors

    def table(self, blocks: Sequence[Columns]) -> pd.DataFrame:
        """The blocks' rows, with names for their numbers."""
        columns = joined(blocks)
        for name in columns.keys() & _LABEL_COLUMNS:
            columns[name] = named(columns[name], MODALITIES)
        if "marvel" in columns:
            columns["marvel"] = named(columns["marvel"], _MARVEL_NAMES)
        event, group = np.divmod(np.arange(len(columns["n"])), len(self.groups))
        first = {name: columns.pop(name) for name in ("modality", "bayes", "n")}
        return pd.DataFrame(
            self.event_columns(event) | {"group": named(group, self.groups)} | first | columns, copy=False
        )

    def event_columns(self, event: IntArray) -> Columns:
        columns = {"event": named(event, self.matrix.events)}
        if self.matrix.genes is not None:
            columns["gene"] = pd.Categorical(self.matrix.genes).take(event)
        return columns


def check_size(events: int, count: int, kind: str) -> None:
    if events * count > MOST_ROWS:
        raise InputError(
            f"{counted(events, 'event')} in {counted(count, kind)} would exceed the limit of {MOST_ROWS:,} rows.",
            code="matrix-too-large",
            hint=f"Use fewer {kind}s, or split the matrix by events.",
        )


def named(codes: IntArray, names: Sequence[str]) -> "pd.Categorical[str]":
    return pd.Categorical.from_codes(codes, pd.Index(list(names), dtype=str))


def joined(blocks: Sequence[Columns]) -> Columns:
    """Empties the blocks as it goes, so that no table is held twice."""
    return {name: np.concatenate([block.pop(name) for block in blocks]) for name in list(blocks[0])}


def _spread(values: Any, enough: BoolArray) -> Any:
    """Put the described rows among the others, which are insufficient, false or NaN."""
    every = np.full(len(enough), {"i": INSUFFICIENT, "b": False, "f": np.nan}[values.dtype.kind], values.dtype)
    every[enough] = values
    return every


def _corrected(columns: Columns) -> IntArray:
    labels = np.where(columns["middle_fits_better"], MIDDLE, columns["bayes"])
    if "coverage" in columns:
        labels = np.where(labels == BIMODAL, columns["coverage"], labels)
    return labels.astype(np.int8)


def _other_methods(distributions: Distributions, methods: set[str]) -> Columns:
    columns: Columns = {}
    if "binning" in methods:
        columns["binning"] = comparison_methods.binning_labels(distributions)
    if "bimodality-index" in methods:
        columns["bimodality_index"] = comparison_methods.bimodality_index(distributions)
    if "dip" in methods:
        statistic = dip.dips(distributions)
        p = dip.dip_p_values(statistic, distributions.sizes)
        columns |= {"dip": dip.dip_labels(p), "dip_statistic": statistic, "dip_p": p}
    if "marvel" in methods:
        columns["marvel"], columns["dispersed"] = comparison_methods.marvel_labels(distributions)
    return columns


def _with_spread(labels: IntArray, dispersed: BoolArray) -> IntArray:
    first = len(MODALITIES)
    choices = [first + dispersed, first + 2 + dispersed]
    return np.select([labels == EXCLUDED, labels == INCLUDED], choices, labels).astype(np.int8)
