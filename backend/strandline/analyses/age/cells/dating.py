"""From one cell's file to its row of the result: an age, or the reason why it has none."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from strandline.analyses.age.model.estimators import design_effect, estimate, goodness_of_fit
from strandline.analyses.age.model.likelihood import Evidence
from strandline.analyses.age.model.matching import (
    FAR,
    OutOfOrderError,
    Scan,
    coordinate_error,
    overlap,
    overlaps_by_chance,
    scan,
)
from strandline.analyses.age.model.selection import select
from strandline.analyses.age.model.settings import (
    ESTIMATORS,
    FEW_SITES,
    FEWEST_SITES,
    POOR_FIT_GAIN,
    Estimator,
    Reading,
    Selection,
)
from strandline.analyses.age.reading.methylation import Calls, pooled, stream_calls
from strandline.analyses.age.reading.methylation_dialects import ZERO_BASED, Dialect, recognise
from strandline.analyses.age.reading.reference import About, Reference
from strandline.analyses.age.reading.site_names import POSITION_BITS, Chromosomes
from strandline.contract.arrays import BoolArray, IntArray
from strandline.contract.errors import InputError, counted
from strandline.contract.inputs import Source

_MOUSE_AUTOSOMES = [str(number) for number in range(1, 20)]


@dataclass
class DatedCell:
    row: dict[str, Any]
    sites: IntArray = field(default_factory=lambda: np.empty(0, dtype=np.int32))
    """The sites used, as indices into the reference."""
    methylated: BoolArray = field(default_factory=lambda: np.empty(0, dtype=bool))
    error: InputError | None = None


@dataclass(frozen=True)
class Dating:
    """What the cells of one run share."""

    reference: Reference
    reading: Reading
    selection: Selection
    estimator: Estimator


def date_cell(source: Source, dating: Dating) -> DatedCell:
    reference, reading, selection, estimator = dating.reference, dating.reading, dating.selection, dating.estimator
    try:
        dialect = recognise(source)
        found = scan_file(source, dialect, reference, reading) if dialect else Scan()
    except InputError as error:
        return DatedCell({"status": "unreadable", "reason": str(error)}, error=error.with_traceback(None))
    if dialect is None or not found.rows:
        return DatedCell({"status": "empty", "reason": "The file has no covered CpG.", "cpgs_covered": 0})
    strands = reference.about.strands
    if dialect.may_be_zero_based and coordinate_error(found.hits, strands) < 0:
        dialect, found = ZERO_BASED, found.moved_up()
    row = {
        "dialect": dialect.name,
        "cpgs_covered": found.calls,
        "mean_methylation": found.methylated_calls / found.calls if found.calls else np.nan,
    }
    if fault := _coordinate_fault(found, reference.about, reading.offset):
        return DatedCell(row | fault)
    both_strands = reading.merge_strands and strands == "cpg"
    shared, methylated = found.shared_calls(both_strands=both_strands, discard_mixed=reading.discard_mixed)
    chosen = select(reference.strength[shared], reference.rows[shared], selection)
    sites, methylated = shared[chosen], methylated[chosen]
    evidence = Evidence(reference.slope[sites], reference.intercept[sites], methylated)
    row |= {"sites_shared": len(shared), "sites_used": len(sites)}
    if (informative := np.count_nonzero(evidence.slope)) < FEWEST_SITES:
        reason = f"The selection leaves {counted(int(informative), 'site')}, and an age needs {FEWEST_SITES}."
        return DatedCell(row | {"status": "too_few_sites", "reason": reason})
    row |= _ages(evidence, reference.keys[sites], estimator, reference.about)
    return DatedCell(row, sites.astype(np.int32), methylated)


def scan_file(source: Source, dialect: Dialect, reference: Reference, reading: Reading) -> Scan:
    def blocks() -> Iterator[Calls]:
        chromosomes = Chromosomes(reference.chromosomes)
        wanted = chromosomes.origins(_MOUSE_AUTOSOMES) >> POSITION_BITS if reading.mouse_autosomes_only else None
        for block in stream_calls(source, dialect, chromosomes):
            yield block if wanted is None else block.where(np.isin(block.keys >> POSITION_BITS, wanted))

    try:
        return scan(blocks(), reference.keys, reading)
    except OutOfOrderError:
        return scan([pooled(blocks())], reference.keys, reading)


def _coordinate_fault(found: Scan, about: About, offset: int) -> dict[str, str] | None:
    if error := coordinate_error(found.hits, about.strands):
        return {
            "status": "coordinate_shift",
            "reason": f"The positions are one base {'higher' if error > 0 else 'lower'} than the reference's. "
            f"Run such files with offset {offset - error}.",
        }
    if overlaps_by_chance(found.hits, about.strands):
        return {
            "status": "no_overlap",
            "reason": f"It has {counted(overlap(found.hits, about.strands), 'match', 'matches')} with the reference, "
            f"too few to tell from chance ({found.hits[FAR]:,} when moved by 1 kb). Check that the species, genome "
            f"build{f' ({about.genome_build})' if about.genome_build else ''} and chromosome names are the "
            "reference's; if so, the cell has too few reads.",
        }
    return None


def _ages(evidence: Evidence, keys: IntArray, estimator: Estimator, about: About) -> dict[str, Any]:
    estimates = {name: estimate(evidence, name, about.search_range, keys) for name in ESTIMATORS}
    chosen = estimates[estimator]
    low, high = evidence.feasible
    row = chosen._asdict() | {f"{name}_age": found.age for name, found in estimates.items()}
    row |= {"strict_status": estimates["strict"].status, "feasible_lower": low, "feasible_upper": high}
    row["design_effect"] = design_effect(evidence, keys, estimates["robust"].age)
    if chosen.status == "empty_interval":
        return row | {"reason": f"No age is allowed by all sites at once, as {estimator} demands. Use robust."}
    if chosen.status != "ok":
        limits = (
            "search range" if chosen.age in about.search_range or estimator == "grid" else "ages that all sites allow"
        )
        row["reason"] = f"The likelihood is highest at the edge of the {limits}, so this age is only a limit."
    gain, residual = goodness_of_fit(evidence, chosen.age)
    youngest, oldest = about.training_ages or (-np.inf, np.inf)
    warnings = {
        "few_sites": len(keys) < FEW_SITES,
        "poor_fit": gain < POOR_FIT_GAIN,
        "extrapolated": not youngest <= chosen.age <= oldest,
    }
    raised = ",".join(name for name, applies in warnings.items() if applies)
    return row | {"fit_gain": gain, "fit_residual": residual, "warnings": raised or None}
