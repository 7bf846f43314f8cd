"""The choices that the declarations offer and the science takes."""

from dataclasses import dataclass
from typing import Literal, get_args

Estimator = Literal["robust", "strict", "observed", "grid"]
SelectionRule = Literal["percentile", "number", "cutoff", "all"]
Strands = Literal["cpg", "cytosine"]
Unit = Literal["days", "weeks", "months", "years", "passages"]
Range = tuple[float, float]

ESTIMATORS: tuple[Estimator, ...] = get_args(Estimator)
UNITS: tuple[Unit, ...] = get_args(Unit)
USUAL_SELECTION_VALUE: dict[SelectionRule, float] = {"percentile": 1, "number": 100, "cutoff": 0.7, "all": 0}

FEWEST_SITES = 5
FEW_SITES = 100
POOR_FIT_GAIN = 0.05


@dataclass(frozen=True)
class Selection:
    rule: SelectionRule = "percentile"
    value: float = 1
    floor: int = FEW_SITES
    """A percentile that gives fewer sites than this is raised to it."""

    def __str__(self) -> str:
        floor = f" (at least the best {self.floor:,})" if self.floor else ""
        return {
            "percentile": f"the {self.value:g}% most correlated with age{floor}",
            "number": f"the {self.value:,.0f} most correlated with age",
            "cutoff": f"those with |r| of at least {self.value:g}",
            "all": "all",
        }[self.rule]


@dataclass(frozen=True)
class Reading:
    """How a cell's reads become one call for each site of the reference."""

    merge_strands: bool = True
    discard_mixed: bool = False
    offset: int = 0
    mouse_autosomes_only: bool = False


@dataclass(frozen=True)
class SheetColumns:
    """The user's choice of columns and rows in a sheet; None leaves a column to be found by its name."""

    id: str | None = None
    age: str | None = None
    group: str | None = None
    animal: str | None = None
    keep: list[str] | None = None


@dataclass(frozen=True)
class Stated:
    """What the user says about a reference."""

    unit: Unit | None = None
    training_ages: list[float] | None = None
    search_range: list[float] | None = None
    strands: Strands | None = None
    genome_build: str | None = None
    tissue: str | None = None
