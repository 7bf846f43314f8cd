"""Describe every event in every group, a block of events at a time. `modality` and `voyages` both start here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from strandline.analyses.distributions.inputs import LabelOptions
from strandline.analyses.distributions.model import bayes, comparison_methods, coverage, dip
from strandline.analyses.distributions.model.capture import Mixing, sources_explain
from strandline.analyses.distributions.model.labels import (
    BIMODAL,
    EXCLUDED,
    FAMILIES,
    INCLUDED,
    INSUFFICIENT,
    MIDDLE,
    MODALITIES,
    SHAPES,
    UNDETERMINED,
)
from strandline.analyses.distributions.model.ragged import Distributions, group_numbers
from strandline.analyses.distributions.model.read_counts import Formulas, ReadCounts
from strandline.analyses.distributions.model.waypoints import histograms, waypoints
from strandline.analyses.distributions.reading.psi_matrix import PsiBlock, PsiMatrix
from strandline.analyses.distributions.survey.depth import GroupDepths, Sampled, sampled_events
from strandline.analyses.distributions.survey.design import cell_sources
from strandline.contract.arrays import BoolArray, IntArray
from strandline.contract.errors import InputError, counted
from strandline.contract.parallel import map_chunks

Columns = dict[str, Any]

MOST_ROWS = 20_000_000
_BLOCK_VALUES = 1_500_000
_BLOCK_ROWS = 10_000
_LABEL_COLUMNS = ("modality", "bayes", "coverage", "binning", "dip")
_MARVEL_NAMES = (
    *(name.title() if name in SHAPES else name for name in MODALITIES),
    *(f"{name}.{spread}" for name in ("Excluded", "Included") for spread in ("Primary", "Dispersed")),
)


@dataclass(frozen=True)
class Described:
    """One block. It has a row for each event and group, event after event."""

    events: slice
    enough: BoolArray
    """Which rows have enough cells. `histograms` holds only these."""
    histograms: IntArray
    columns: Columns
    counted: Distributions
    formulas: Formulas | None
    """One for each event, if there are reads."""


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
        self._sizes, self.sources = np.array(list(map(len, self.members))), cell_sources(matrix)
        own = list(matrix.grouping.members.values())
        # Against the rest, each cell is in many groups, which are unions of the matrix's own.
        unions = [np.flatnonzero(np.isin([held[0] for held in own], cells)) for cells in self.members]
        self._unions = unions if self._sizes.sum() > len(np.unique(np.concatenate(self.members))) else None
        parts = self.members if self._unions is None else own
        self._part_of, self._parts = group_numbers(parts, len(matrix.cells)), len(parts)
        repeats = max(1, int(self._sizes.sum()) // len(matrix.cells))
        self.blocks = matrix.blocks(max(1, _BLOCK_VALUES // repeats), max(1, _BLOCK_ROWS // len(members)))
        self.depth = self._fit_depth(repeats) if self.has_reads else GroupDepths([], [])

    @property
    def depth_checked(self) -> bool:
        return self.has_reads and (self.corrects or self.method == "coverage")

    def _by_group(self, events: Distributions) -> Distributions:
        parts = events.split(self._part_of, self._parts)
        return parts if self._unions is None else parts.merged(self._parts, self._unions)

    def _distributions(self, block: PsiBlock) -> tuple[Distributions, Distributions, Formulas | None]:
        """Of each event and group: the cells with a Psi, and those with any read. Then each event's formula."""
        measured = self._by_group(block.measured)
        counted = measured if block.counted is block.measured else self._by_group(block.counted)
        return measured, counted, Formulas.of(block.counted, block.leans) if self.has_reads else None

    def _mixing(self, counted: Distributions, formulas: Formulas, rows: IntArray) -> Mixing:
        (event, group), chosen = np.divmod(rows, len(self.groups)), counted.rows(rows)
        return Mixing.of(chosen, ReadCounts.of(chosen, formulas[event]), self._sizes[group])

    def _fit_depth(self, repeats: int) -> GroupDepths:
        if self.settings.reads_per_molecule is not None:
            return GroupDepths.given(self.settings.reads_per_molecule, len(self.groups))

        def sample(events: slice) -> Sampled:
            measured, counted, formulas = self._distributions(self.matrix.block(events))
            assert formulas is not None
            rows = np.flatnonzero(enough := measured.sizes >= self.settings.min_cells)
            tally = coverage.Tally.of(measured.where(enough))
            return Sampled(tally, self._mixing(counted, formulas, rows), rows % len(self.groups))

        parts, earlier = list(map_chunks(sample, sampled_events(self.matrix, repeats))), self.matrix.source.earlier
        large = self._sizes >= self.settings.min_cells
        return GroupDepths.fit(parts, self.groups, large, umis=bool(earlier and earlier.counts_molecules))

    def describe(self, block: PsiBlock) -> Described:
        every, counted, formulas = self._distributions(block)
        rows = np.flatnonzero(enough := every.sizes >= self.settings.min_cells)
        distributions, group = every.where(enough), rows % len(self.groups)
        counts = histograms(distributions)
        columns = self._columns(distributions, counts, group)
        split = columns["bayes"] == BIMODAL
        if formulas is not None:
            split &= columns["coverage"] == BIMODAL
            columns["capture_explains"] = explained = split.copy()
            explained[split] = self.depth.capture_explains(self._mixing(counted, formulas, rows[split]), group[split])
            split &= ~explained
            columns["bimodal_unsupported"] = (columns["bayes"] == BIMODAL) & ~split
        if self.sources is not None:
            columns["donors_explain"] = explained = split.copy()
            explained[split] = sources_explain(distributions.where(split), self.sources)
        columns["modality"] = _corrected(columns) if self.corrects else columns[self.method]
        if "marvel" in columns:
            columns["marvel"] = _with_spread(columns["marvel"], columns.pop("dispersed"))
        columns = {name: _spread(values, enough) for name, values in columns.items()}
        return Described(block.events, enough, counts, {"n": every.sizes} | columns, counted, formulas)

    def _columns(self, distributions: Distributions, counts: IntArray, group: IntArray) -> Columns:
        factors = bayes.log2_bayes_factors(distributions, self.rule)
        plain = bayes.bayes_labels(factors, self.rule)
        x, y = waypoints(counts)
        columns: Columns = {"bayes": plain, "x": x, "y": y}
        columns["mean_psi"] = distributions.sums(distributions.psi) / distributions.sizes
        columns |= {f"log2k_{family}": factors[:, at] for at, family in enumerate(FAMILIES)}
        columns["middle_fits_better"] = bayes.middle_fits_better(factors, plain)
        if self.has_reads:
            posteriors = self.depth.posteriors(coverage.Tally.of(distributions), group)
            columns["coverage"] = coverage.coverage_labels(posteriors)
            columns["median_reads"] = distributions.median_reads()
            columns |= {f"posterior_{shape}": posteriors[:, at] for at, shape in enumerate(SHAPES)}
        return columns | _other_methods(distributions, {self.method, *self.also})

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
            event_columns(self.matrix, event) | {"group": named(group, self.groups)} | first | columns, copy=False
        )


def event_columns(matrix: PsiMatrix, event: IntArray) -> Columns:
    columns = {"event": named(event, matrix.events)}
    if matrix.names is not None:
        columns["event_name"] = named(event, matrix.names)
    if matrix.genes is not None:
        columns["gene"] = pd.Categorical(matrix.genes).take(event)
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
    for doubt in columns.keys() & ("capture_explains", "donors_explain"):
        labels[columns[doubt]] = UNDETERMINED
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
