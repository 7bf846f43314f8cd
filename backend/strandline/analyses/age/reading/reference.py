"""A reference in memory, and what is known about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pydantic import BaseModel

from strandline.analyses.age.inputs import AgeReference, ReferenceOptions
from strandline.analyses.age.model.age_scale import AgeScale
from strandline.analyses.age.model.calibration import AS_SEQUENCED, Calibration, calibrate
from strandline.analyses.age.model.clock import PATTERNS, Clock
from strandline.analyses.age.model.settings import (
    ESTIMATORS,
    LINE_ESTIMATORS,
    UNITS,
    Estimator,
    Range,
    ScaleName,
    Strands,
    Unit,
)
from strandline.analyses.age.reading import reference_tables as tables
from strandline.analyses.age.reading.site_names import parse_site_names
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.errors import InputError
from strandline.contract.notices import notify
from strandline.formats.tables.table import read_head
from strandline.genome.positions import Keys
from strandline.genome.sequences import Sequences
from strandline.results.manifest import Headline
from strandline.results.result import Result

MOUSE_MONTHS: Range = (-20.0, 60.0)
CLOCK_COLUMNS = ("Level", "ShrunkenSlope", "SiteScatter", "BlockScatter", *(f"Pattern{n + 1}" for n in range(PATTERNS)))
"""The fields of a `Clock`, as they are stored beside scAge's columns."""
_FIRST_ROWS = 1000
_OLDEST_MOUSE = 48
_LARGEST_AGE = 1e6


class About(BaseModel):
    """Stored with every result of both analyses."""

    unit: Unit
    training_ages: Range | None
    search_range: Range
    strands: Strands
    samples: int | None = None
    genome_build: str | None = None
    tissue: str | None = None
    age_scale: ScaleName = "linear"
    """That of the weighted estimator."""
    cannot_date: bool = False
    """Validation was asked for, and did not show that the reference tells ages apart."""
    chain: str | None = None
    """The file through which the sites were lifted."""

    @property
    def scale(self) -> AgeScale:
        return AgeScale(self.age_scale, self.training_ages or self.search_range)

    def span(self, ages: Range) -> str:
        return f"{ages[0]:g} to {ages[1]:g} {self.unit}"

    def headlines(self) -> list[Headline]:
        facts = (
            ("search_range", "Ages searched", self.span(self.search_range)),
            ("tissue", "Reference tissue", self.tissue),
            ("genome_build", "Reference genome", self.genome_build),
        )
        return [Headline(*fact) for fact in facts if fact[-1]]


class SiteLines(NamedTuple):
    strength: FloatArray
    """|r|"""
    slope: FloatArray
    intercept: FloatArray
    rows: IntArray
    """Each site's row in the table that it came from."""


@dataclass(frozen=True)
class Reference:
    """Sites in the order of their keys. It has either `curves` or `lines`, and a `clock` only beside lines."""

    about: About
    chromosomes: list[str]
    keys: Keys
    lines: SiteLines | None = None
    clock: Clock | None = None
    curves: FloatArray | None = None
    """Shape (sites, ages)."""
    curve_ages: FloatArray = field(default_factory=lambda: np.empty(0))
    calibrations: Mapping[Estimator, Calibration] = field(default_factory=dict)
    """For the estimators that were validated."""

    @property
    def estimators(self) -> tuple[Estimator, ...]:
        """Those that can use it, the default first."""
        return ESTIMATORS if self.clock else LINE_ESTIMATORS if self.lines else ("grid",)

    def take(self, sites: IntArray) -> "Reference":
        return replace(
            self,
            keys=self.keys[sites],
            lines=self.lines and SiteLines._make(values[sites] for values in self.lines),
            clock=self.clock and self.clock.take(sites),
            curves=None if self.curves is None else self.curves[sites],
        )


def load_reference(given: AgeReference, stated: ReferenceOptions, *, start_only: bool = False) -> Reference:
    if given.result is not None:
        reference = _from_result(given.result, stated, start_only)
    elif tables.holds_lines(head := read_head(source := given.file if given.files else given.loaded)):
        table = tables.read_lines_table(source, head, start_only=start_only)
        reference = Reference(about_imported(table.keys, stated), table.chromosomes, table.keys, _lines(table.numbers))
        if head.matches(CLOCK_COLUMNS[1]):
            message = (
                f"{head.source} is one table of a reference, so only scAge's lines were used. "
                "Give the whole result for the weighted estimator and for intervals that include the reference's error."
            )
            notify("table-only", message, level="warning")
    else:
        reference = _from_curves(tables.read_curve_table(source, head), stated)
    return reference.take(np.argsort(reference.keys, kind="stable"))


def _lines(numbers: Mapping[str, FloatArray]) -> SiteLines:
    r, slope, intercept = (numbers[name] for name in tables.NEEDED)
    return SiteLines(np.abs(r), slope, intercept, np.arange(len(r)))


def _from_result(result: Result, stated: ReferenceOptions, start_only: bool) -> Reference:
    about = _restated(result.details["reference"], stated)
    has_clock = CLOCK_COLUMNS[0] in result.tables["reference"].column_names
    names = [*tables.NEEDED, *(CLOCK_COLUMNS if has_clock else ())]
    wanted = [tables.SITE, *names]
    rows = next(result.batches("reference", wanted, _FIRST_ROWS if start_only else result.tables["reference"].rows))
    chromosomes, numbers = Sequences(), {name: np.asarray(rows[name], dtype=float) for name in names}
    keys, clock = parse_site_names(rows[tables.SITE], chromosomes), None
    if has_clock:
        level, slope, site_scatter, block_scatter, *patterns = (numbers[name] for name in CLOCK_COLUMNS)
        clock = Clock(level, slope, site_scatter, block_scatter, np.column_stack(patterns))
    validated = calibrations(result.table("validation"), about) if "validation" in result.tables else {}
    return Reference(about, chromosomes.names, keys, _lines(numbers), clock, calibrations=validated)


def calibrations(draws: pd.DataFrame, about: About) -> dict[Estimator, Calibration]:
    """From a result's table `validation`. In one of method version 1, the robust estimator's ages stand alone."""
    prefix = "robust_" if "robust_age" in draws else ""
    robust = pd.DataFrame({"animal": draws.get("animal", draws["sample"]), "known_age": draws.known_age})
    robust[["age", "reads_lower", "reads_upper"]] = draws[[prefix + name for name in ("age", "lower", "upper")]]
    # It takes the majority of a site's reads, which suits only cells.
    robust = robust[draws.depth != AS_SEQUENCED] if prefix else robust
    found: dict[Estimator, Calibration | None] = {
        "weighted": calibrate(draws, about.scale) if prefix else None,
        "robust": calibrate(robust, replace(about.scale, name="linear")),
    }
    return {estimator: calibration for estimator, calibration in found.items() if calibration}


def _from_curves(table: tables.CurveTable, stated: ReferenceOptions) -> Reference:
    unit = _required(stated.unit, "A table of curves", "weeks for scEpiAge's")
    low, high = checked_range(stated.search_range, "search_range") or (-np.inf, np.inf)
    if (searched := (table.ages >= low) & (table.ages <= high)).sum() < 2:
        raise InputError(
            f"The search range holds fewer than two of the table's ages, {table.ages[0]:g} to {table.ages[-1]:g}.",
            code="bad-parameter",
            field="search_range",
            hint="Widen it, or leave it out.",
        )
    ages = table.ages[searched]
    about = described(table.keys, stated, unit, (table.ages[0], table.ages[-1]))
    about.search_range = (float(ages[0]), float(ages[-1]))
    return Reference(about, table.chromosomes, table.keys, curves=table.levels[:, searched], curve_ages=ages)


def unit_needed(what: str, example: str) -> InputError:
    message = f"{what} does not say what unit its ages are in."
    return InputError(
        message, code="unit-needed", hint=f"Give the unit option: {example}.", field="unit", choices=UNITS
    )


def _required(unit: Unit | None, what: str, example: str) -> Unit:
    if unit is None:
        raise unit_needed(what, example)
    return unit


def about_imported(keys: Keys, stated: ReferenceOptions) -> About:
    """scAge's table says nothing about its ages, and a guess of mouse months would cap a human's at 60."""
    unit = _required(stated.unit, "A scAge reference table", "months for scAge's own mouse references")
    training = checked_range(stated.training_ages, "training_ages")
    if training is None and unit != "months":
        raise InputError(
            f"The ages that a reference in {unit} was fitted on are needed, to know which ages to search.",
            code="training-ages-needed",
            hint="Give the youngest and the oldest with the training-ages option, such as 20,80.",
            field="training_ages",
        )
    return described(keys, stated, unit, training)


def described(keys: Keys, stated: ReferenceOptions, unit: Unit, training: Range | None) -> About:
    # Two top-strand cytosines of CpGs cannot be adjacent.
    adjacent = bool((np.diff(np.sort(keys)) == 1).any())
    if adjacent and stated.strands == "cpg":
        notify(
            "strands-doubtful",
            "The reference has adjacent positions, so it seems to list each strand; as CpGs, some reads count twice.",
            level="warning",
        )
    return About(
        unit=unit,
        training_ages=training,
        search_range=checked_range(stated.search_range, "search_range") or usual_search_range(unit, training),
        strands=stated.strands or ("cytosine" if adjacent else "cpg"),
    )


def usual_search_range(unit: Unit, training: Range | None) -> Range:
    if training is None or (unit == "months" and training[1] <= _OLDEST_MOUSE):
        return MOUSE_MONTHS
    margin = 1.5 * (training[1] - training[0])
    return training[0] - margin, training[1] + margin


def checked_range(ends: list[float] | None, field: str) -> Range | None:
    if not ends:
        return None
    if len(ends) != 2 or ends[1] - ends[0] < 1e-3 or max(map(abs, ends)) > _LARGEST_AGE:
        raise InputError(
            f"The parameter {field} must be two different ages of at most {_LARGEST_AGE:,.0f}, the lower one first.",
            code="bad-parameter",
            field=field,
            hint="Write them like 2,20.",
        )
    return ends[0], ends[1]


def _restated(stored: Mapping[str, Any], stated: ReferenceOptions) -> About:
    """A result of method version 1 may lack a unit."""
    unit = _required(stored["unit"] or stated.unit, "This reference", "that of the ages that it was fitted on")
    about, training = About(**{**stored, "unit": unit}), checked_range(stated.training_ages, "training_ages")
    for name, own, given in (("unit", unit, stated.unit), ("training_ages", about.training_ages, training)):
        if own and given and own != given:
            raise InputError(
                f"The reference records its {name.replace('_', ' ')} as {own}, not {given}.",
                code="reference-disagrees",
                field=name,
                hint="Leave this option out: it is for imported tables.",
            )
    search = checked_range(stated.search_range, "search_range")
    changes = {"training_ages": training, "search_range": search, "strands": stated.strands}
    return about.model_copy(update={name: value for name, value in changes.items() if value})
