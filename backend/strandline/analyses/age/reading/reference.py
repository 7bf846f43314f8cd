"""A reference in memory, and what is known about it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import BaseModel

from strandline.analyses.age.analysis import AgeReference
from strandline.analyses.age.model.settings import UNITS, Range, Stated, Strands, Unit
from strandline.analyses.age.reading import scage
from strandline.analyses.age.reading.site_names import Keys
from strandline.contract.arrays import FloatArray, IntArray
from strandline.contract.errors import InputError
from strandline.contract.notices import notify

MOUSE_MONTHS: Range = (-20.0, 60.0)
_OLDEST_MOUSE = 48
_LARGEST_AGE = 1e6


class About(BaseModel):
    """Stored with every result of both analyses."""

    unit: Unit | None
    """None if the training ages came without one."""
    training_ages: Range | None
    search_range: Range
    strands: Strands
    samples: int | None = None
    genome_build: str | None = None
    tissue: str | None = None

    @property
    def unit_text(self) -> str:
        return self.unit or "units of the training ages"


@dataclass(frozen=True)
class Reference:
    """Sites in the order of their keys."""

    about: About
    chromosomes: list[str]
    keys: Keys
    strength: FloatArray
    """|r|"""
    slope: FloatArray
    intercept: FloatArray
    rows: IntArray
    """Each site's row in the table that it came from."""


def load_reference(given: AgeReference, stated: Stated, max_rows: int | None = None) -> Reference:
    if given.result is not None:
        table = scage.from_arrow(given.result.arrow("reference", [scage.SITE, *scage.NEEDED]).slice(0, max_rows))
        about = _restated(About.model_validate(given.result.details["reference"]), stated)
    else:
        table = scage.read_reference_table(given.file if given.files else given.loaded, max_rows)
        about = about_imported(table.keys, stated)
    rows = np.argsort(table.keys, kind="stable")
    r, slope, intercept = (table.numbers[name][rows] for name in scage.NEEDED)
    return Reference(about, table.chromosomes, table.keys[rows], np.abs(r), slope, intercept, rows)


def about_imported(keys: Keys, stated: Stated) -> About:
    """scAge's table says nothing about its ages, and a guess of mouse months would cap a human's at 60."""
    if stated.unit is None:
        raise InputError(
            "A scAge reference table does not say what unit its ages are in.",
            code="unit-needed",
            hint="Give the unit option: months for scAge's own mouse references.",
            field="unit",
            choices=UNITS,
        )
    training = checked_range(stated.training_ages, "training_ages")
    if training is None and stated.unit != "months":
        raise InputError(
            f"The ages that a reference in {stated.unit} was fitted on are needed, to know which ages to search.",
            code="training-ages-needed",
            hint="Give the youngest and the oldest with the training-ages option, such as 20,80.",
            field="training_ages",
        )
    return described(keys, stated, stated.unit, training)


def described(
    keys: Keys, stated: Stated, unit: Unit | None, training: Range | None, samples: int | None = None
) -> About:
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
        samples=samples,
        genome_build=stated.genome_build,
        tissue=stated.tissue,
    )


def usual_search_range(unit: Unit | None, training: Range | None) -> Range:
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


def _restated(stored: About, stated: Stated) -> About:
    training = checked_range(stated.training_ages, "training_ages")
    for field, own, given in (("unit", stored.unit, stated.unit), ("training_ages", stored.training_ages, training)):
        if own and given and own != given:
            raise InputError(
                f"The reference records its {field.replace('_', ' ')} as {own}, not {given}.",
                code="reference-disagrees",
                field=field,
                hint="Leave this option out: it is for scAge tables.",
            )
    changes: dict[str, Any] = {
        "unit": stated.unit,
        "training_ages": training,
        "search_range": checked_range(stated.search_range, "search_range"),
        "strands": stated.strands,
    }
    return stored.model_copy(update={name: value for name, value in changes.items() if value})
