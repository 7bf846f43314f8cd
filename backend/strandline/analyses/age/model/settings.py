"""The choices that the declarations offer and the science takes."""

from dataclasses import dataclass
from typing import Literal, get_args

Estimator = Literal["weighted", "robust", "strict", "observed", "grid"]
SelectionRule = Literal["percentile", "number", "cutoff", "all"]
ScaleName = Literal["linear", "sqrt", "log"]
Strands = Literal["cpg", "cytosine"]
Unit = Literal["days", "weeks", "months", "years", "passages"]
Range = tuple[float, float]

ESTIMATORS: tuple[Estimator, ...] = get_args(Estimator)
LINE_ESTIMATORS = ESTIMATORS[1:]
"""Those that work from scAge's lines, with one call at each selected site."""
SCALES: tuple[ScaleName, ...] = get_args(ScaleName)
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
class Matching:
    """How a cell's reads are laid on the sites of the reference."""

    merge_strands: bool = True
    discard_mixed: bool = False
    offset: int = 0
    mouse_autosomes_only: bool = False
