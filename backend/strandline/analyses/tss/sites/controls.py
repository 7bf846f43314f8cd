"""The threshold control that figures and exports share, and what a result must have for each of them."""

from collections.abc import Callable
from typing import Annotated

from strandline.analyses.tss.sites.selection import GENOME_FILE
from strandline.contract.parameters import trial
from strandline.results.result import Result

Threshold = Annotated[float | None, trial("The lowest score to call. By default, the run's own.", ge=-20, le=40)]


def has_genome(result: Result) -> bool:
    return GENOME_FILE in result.manifest.files


def has_table(name: str) -> Callable[[Result], bool]:
    return lambda result: name in result.tables
