"""From one cell's file to its row of the result: an age, or the reason why it has none."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from strandline.analyses.age.inputs import CallOptions, EstimatorOptions, FiveColumnForm
from strandline.analyses.age.model.calibration import Calibration
from strandline.analyses.age.model.calls import Calls, holds_many_cells, one_read_each, pooled
from strandline.analyses.age.model.curves import date_by_curves
from strandline.analyses.age.model.estimators import estimate, fit_gain, fit_residual, robust_design_effect
from strandline.analyses.age.model.likelihood import Estimate, Evidence
from strandline.analyses.age.model.matching import (
    FAR,
    OutOfOrderError,
    Scan,
    coordinate_error,
    overlap,
    overlaps_by_chance,
    scan,
)
from strandline.analyses.age.model.selection import checked_selection, select
from strandline.analyses.age.model.settings import (
    FEW_SITES,
    FEWEST_SITES,
    LINE_ESTIMATORS,
    POOR_FIT_GAIN,
    Estimator,
    Matching,
    Selection,
)
from strandline.analyses.age.model.weighted import fit_cell
from strandline.analyses.age.reading.methylation import stream_calls
from strandline.analyses.age.reading.methylation_dialects import ZERO_BASED, Dialect, recognise
from strandline.analyses.age.reading.reference import About, Reference
from strandline.contract.arrays import BoolArray, FloatArray, IntArray
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.inputs import Source
from strandline.genome.positions import sequence_of
from strandline.genome.sequences import Sequences

_MOUSE_AUTOSOMES = [str(number) for number in range(1, 20)]


@dataclass(frozen=True)
class Dating:
    """What the cells of one run share."""

    reference: Reference
    matching: Matching
    selection: Selection
    estimator: Estimator
    five_columns: FiveColumnForm | None = None

    @property
    def calibration(self) -> Calibration | None:
        """A validation speaks only for the selection of sites that it tried."""
        tried = self.estimator == "weighted" or self.selection == Selection()
        return self.reference.calibrations.get(self.estimator) if tried else None


def plan(reference: Reference, estimating: EstimatorOptions, calls: CallOptions) -> Dating:
    scage, offered = estimating.scage, reference.estimators
    estimator: Estimator = "grid" if scage else estimating.estimator or offered[0]
    if estimator not in offered:
        raise InputError(
            f"The {estimator} estimator cannot use this reference, which allows {listing(offered)}.",
            code="estimator-unavailable",
            field="estimator",
            choices=offered,
            hint="Leave the option out. For weighted, fit a reference on bulk samples with age-reference.",
        )
    if reference.about.cannot_date and not (scage or estimating.estimator):
        raise InputError(
            "This reference cannot date anything: its validation did not show that it tells young from old.",
            code="reference-cannot-date",
            field="estimator",
            choices=offered,
            hint="Check its samples' ages, add animals, or take a published reference. "
            "To get numbers all the same, name an estimator.",
        )
    matching = Matching(calls.merge_strands and not scage, calls.mixed_sites == "discard", calls.offset, scage)
    floor = 0 if scage else estimating.min_sites
    selection = checked_selection(estimating.selection, estimating.selection_value, floor)
    return Dating(reference, matching, selection, estimator, calls.five_columns)


@dataclass
class DatedCell:
    row: dict[str, Any]
    sites: IntArray = field(default_factory=lambda: np.empty(0, dtype=np.int32))
    """The sites at which single calls were used, as indices into the reference."""
    methylated: BoolArray = field(default_factory=lambda: np.empty(0, dtype=bool))
    curve: tuple[FloatArray, FloatArray] = field(default_factory=lambda: (np.empty(0), np.empty(0)))
    """Ages and log-likelihoods of the estimator that has no lines to draw them from."""
    error: InputError | None = None
    drawn: bool = False
    """The file holds many cells, so each call is one read drawn from the site's."""


@dataclass(frozen=True)
class _Outcome:
    estimate: Estimate
    sites: int
    fit: dict[str, float] = field(default_factory=dict)


def date_cell(source: Source, dating: Dating) -> DatedCell:
    reference, matching = dating.reference, dating.matching
    try:
        dialect = recognise(source, dating.five_columns)
        found = scan_file(source, dialect, reference, matching) if dialect else Scan()
    except InputError as error:
        # A question concerns the whole run.
        if error.field:
            raise
        return DatedCell({"status": "unreadable", "reason": str(error)}, error=error.with_traceback(None))
    if dialect is None or not found.rows:
        reason = "The file has no covered CpG, or only rows of a kind that is not read."
        return DatedCell({"status": "empty", "reason": reason, "cpgs_covered": 0})
    strands = reference.about.strands
    if dialect.may_be_zero_based and coordinate_error(found.hits, strands) < 0:
        dialect, found = ZERO_BASED, found.moved_up()
    mean = found.methylated_calls / found.calls if found.calls else np.nan
    cell = DatedCell({"dialect": dialect.name, "cpgs_covered": found.calls, "mean_methylation": mean})
    if fault := _coordinate_fault(found, reference.about, matching.offset):
        return DatedCell(cell.row | fault)

    both_strands = matching.merge_strands and strands == "cpg"
    reads = found.shared_reads(both_strands=both_strands, discard_mixed=matching.discard_mixed)
    # scAge takes the majority whatever the sample.
    cell.drawn = holds_many_cells(reads) and not matching.mouse_autosomes_only
    called = one_read_each(reads) if cell.drawn else reads.where(reads.methylated != reads.unmethylated)
    cell.sites, cell.methylated = called.keys.astype(np.int32), called.methylated > called.unmethylated
    cell.row["sites_shared"] = len(called.keys)
    outcomes = _by_lines(cell, dating) if reference.lines else _by_curves(cell, reference)
    if reference.clock:
        outcomes["weighted"] = _by_clock(cell, reads, reference)
    cell.row |= {f"{name}_age": outcome.estimate.age for name, outcome in outcomes.items()}
    cell.row |= _verdict(outcomes[dating.estimator], dating.estimator, reference.about)
    return cell


def scan_file(source: Source, dialect: Dialect, reference: Reference, matching: Matching) -> Scan:
    def blocks() -> Iterator[Calls]:
        chromosomes = Sequences(reference.chromosomes)
        wanted = chromosomes.number(_MOUSE_AUTOSOMES, add=True) if matching.mouse_autosomes_only else None
        for block in stream_calls(source, dialect, chromosomes):
            yield block if wanted is None else block.where(np.isin(sequence_of(block.keys), wanted))

    try:
        return scan(blocks(), reference.keys, matching)
    except OutOfOrderError:
        return scan([pooled(blocks())], reference.keys, matching)


def _coordinate_fault(found: Scan, about: About, offset: int) -> dict[str, str] | None:
    if error := coordinate_error(found.hits, about.strands):
        return {
            "status": "coordinate_shift",
            "reason": f"The positions are one base {'higher' if error > 0 else 'lower'} than the reference's. "
            f"Run such files with offset {offset - error}.",
        }
    if overlaps_by_chance(found.hits, about.strands):
        build = (
            f"Check that {about.chain} leads from the reference's genome build to the cell's."
            if about.chain
            else f"If the cell is on another genome build{f' than {about.genome_build}' if about.genome_build else ''}"
            ", give a chain file as the chain input."
        )
        return {
            "status": "no_overlap",
            "reason": f"It has {counted(overlap(found.hits, about.strands), 'match', 'matches')} with the reference, "
            f"too few to tell from chance ({found.hits[FAR]:,} when moved by 1 kb). {build} Else check the species, "
            "the chromosome names and that the file lists only CpGs; if those are right, the cell has too few reads.",
        }
    return None


def _too_few(cell: DatedCell, *estimators: Estimator) -> dict[Estimator, _Outcome]:
    outcome = _Outcome(Estimate("too_few_sites"), len(cell.sites))
    cell.sites, cell.methylated = cell.sites[:0], cell.methylated[:0]
    return dict.fromkeys(estimators, outcome)


def _fit(predicted: FloatArray, seen: FloatArray | BoolArray) -> dict[str, float]:
    return {"fit_gain": fit_gain(predicted, seen), "fit_residual": fit_residual(predicted, seen)}


def _by_lines(cell: DatedCell, dating: Dating) -> dict[Estimator, _Outcome]:
    lines = dating.reference.lines
    assert lines is not None
    chosen = select(lines.strength[cell.sites], lines.rows[cell.sites], dating.selection)
    cell.sites, cell.methylated = cell.sites[chosen], cell.methylated[chosen]
    evidence = Evidence(lines.slope[cell.sites], lines.intercept[cell.sites], cell.methylated)
    if np.count_nonzero(evidence.slope) < FEWEST_SITES:
        return _too_few(cell, *LINE_ESTIMATORS)
    keys, search = dating.reference.keys[cell.sites], dating.reference.about.search_range
    found = {name: estimate(evidence, name, search, keys) for name in LINE_ESTIMATORS}
    cell.row |= dict(zip(("feasible_lower", "feasible_upper"), evidence.feasible, strict=True))
    cell.row["strict_status"] = found["strict"].status
    cell.row["design_effect"] = robust_design_effect(evidence, keys, found["robust"].age)
    return {
        name: _Outcome(own, len(keys), _fit(evidence.slope * own.age + evidence.intercept, cell.methylated))
        for name, own in found.items()
    }


def _by_curves(cell: DatedCell, reference: Reference) -> dict[Estimator, _Outcome]:
    assert reference.curves is not None
    if len(cell.sites) < FEWEST_SITES:
        return _too_few(cell, "grid")
    ages, levels = reference.curve_ages, reference.curves[cell.sites]
    found, curve, cell.row["design_effect"] = date_by_curves(ages, levels, cell.methylated, reference.keys[cell.sites])
    cell.curve = ages, curve
    return {"grid": _Outcome(found, len(levels), _fit(levels[:, curve.argmax()], cell.methylated))}


def _by_clock(cell: DatedCell, reads: Calls, reference: Reference) -> _Outcome:
    assert reference.clock is not None
    if len(reads.keys) < FEWEST_SITES:
        return _Outcome(Estimate("too_few_sites"), len(reads.keys))
    clock, depth = reference.clock.take(reads.keys), reads.methylated + reads.unmethylated
    levels, scale, search = reads.methylated / depth, reference.about.scale, reference.about.search_range
    fit = fit_cell(clock, reference.keys[reads.keys], levels, depth, scale)
    found, cell.curve = fit.estimate(scale, search), fit.curve(scale, search)
    aged = (clock.level + clock.slope * (scale.time(found.age) - scale.middle)).clip(0, 1)
    return _Outcome(found, len(levels), _fit(aged, levels) | {"fit_gain": fit_gain(fit.shifted(aged), levels)})


def _verdict(outcome: _Outcome, estimator: Estimator, about: About) -> dict[str, Any]:
    status, age, lower, upper = outcome.estimate
    row = {"status": status, "age": age, "reads_lower": lower, "reads_upper": upper, "sites_used": outcome.sites}
    if status == "too_few_sites":
        return row | {"reason": f"It has {counted(outcome.sites, 'site')} to use, and an age needs {FEWEST_SITES}."}
    if status == "empty_interval":
        return row | {"reason": f"No age is allowed by all sites at once, as {estimator} demands. Use robust."}
    if status != "ok":
        limits = "search range" if age in about.search_range or estimator == "grid" else "ages that all sites allow"
        row["reason"] = f"The likelihood is highest at the edge of the {limits}, so this age is only a limit."
    youngest, oldest = about.training_ages or (-np.inf, np.inf)
    warnings = {
        "few_sites": outcome.sites < FEW_SITES,
        "poor_fit": outcome.fit["fit_gain"] < POOR_FIT_GAIN,
        "extrapolated": not youngest <= age <= oldest,
    }
    return row | outcome.fit | {"warnings": ",".join(name for name, applies in warnings.items() if applies) or None}
