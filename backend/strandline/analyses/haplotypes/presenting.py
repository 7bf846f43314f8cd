"""What the haplotype analyses' tables and figures share."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.analyses.haplotypes.model.typings import Locus
from strandline.contract.arrays import IntArray, TextArray
from strandline.contract.parameters import pick
from strandline.results.plotting import chosen, label, showing
from strandline.results.result import Result

POPULATION_COLUMN = {"population": "The population that was analysed on its own."}
HAPLOTYPE_COLUMN = {"haplotype": "One allele of each locus, joined by ~."}
_LONGEST_LABEL = 40

PopulationControl = Annotated[str | None, pick("The population to show.", table="populations", column="population")]


def haplotype_names(loci: Sequence[Locus], haplotypes: IntArray) -> TextArray:
    """``01:01~08:01`` for each row of allele numbers."""
    alleles = np.array([name for locus in loci for name in locus.alleles], dtype=object)
    starts = np.cumsum([0, *(len(locus.alleles) for locus in loci[:-1])])
    return np.array(["~".join(row) for row in alleles[haplotypes + starts].tolist()], dtype=object)


def short_name(haplotype: str, fallback: str) -> str:
    """A haplotype on an axis: SNP alleles run together, and a name that is still too long gives way."""
    alleles = haplotype.split("~")
    if len(haplotype) > _LONGEST_LABEL // 2:
        alleles = list(map(short_allele, alleles))
    name = ("" if all(len(allele) == 1 for allele in alleles) and len(alleles) > 4 else "~").join(alleles)
    return name if len(name) <= _LONGEST_LABEL else fallback


def short_allele(allele: str) -> str:
    """Alleles that the typings never tell apart, ``02:01/02:09/02:66``, as the first and a count: ``02:01(+2)``."""
    first, *others = allele.split("/")
    return f"{first}(+{len(others)})" if others else allele


def haplotype_title(loci: Sequence[str]) -> str:
    joined = "~".join(loci)
    return f"Haplotype ({label(joined)})" if len(joined) <= 30 else "Haplotype"


def of_population(frame: pd.DataFrame, name: str | None) -> pd.DataFrame:
    """Put the population first, where there are populations."""
    return frame if name is None else frame.assign(population=name)[["population", *frame.columns]]


def one_row_each(rows: Sequence[dict[str, Any]], names: Sequence[str | None]) -> pd.DataFrame:
    """A row about each population, named if there are populations."""
    return pd.concat([of_population(pd.DataFrame([row]), name) for row, name in zip(rows, names, strict=True)])


def in_population(name: str | None) -> str:
    return "" if name is None else f" in {name}"


def showing_population(drawn: go.Figure, **controls: Any) -> go.Figure:
    """As `showing`, with the population named in the figure, so that a saved image says whose it is."""
    if "population" in controls:
        drawn.update_xaxes(title_text=f"{drawn.layout.xaxis.title.text} · {label(controls['population'], 30)}")
    return showing(drawn, **controls)


def population_rows(
    result: Result, table: str, population: str | None, columns: Sequence[str] | None = None
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """One population's rows, indexed by their place in the table, and the control that chose them."""
    names = result.details["populations"]
    if not names:
        return result.table(table, columns), {}
    population = chosen(population, names, "population")
    frame = result.table(table, None if columns is None else ["population", *columns])
    return frame[frame.population == population], {"population": population}
