"""What the haplotype analyses' tables and figures share."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pyarrow as pa
import pyarrow.compute as pc

from strandline.analyses.haplotypes.model.typings import Locus
from strandline.contract.arrays import IntArray, TextArray
from strandline.contract.parallel import spans
from strandline.contract.parameters import pick
from strandline.results.naming import name_column, told_apart
from strandline.results.plotting import BLUE, RED, chosen, label, showing, titled
from strandline.results.result import Result

POPULATION_COLUMN = {"population": "The population that was analysed on its own."}
HAPLOTYPE_COLUMN = {
    "haplotype": "One allele of each locus, joined by ~.",
    "haplotype_name": "What the figures call it.",
}
FINDINGS = {"q < 0.05": RED, "q ≥ 0.05": BLUE}
_LONGEST_LABEL = 40
_JOINED_AT_ONCE = 1_000_000

PopulationControl = Annotated[
    str | None, pick("The population to show.", table="populations", column="population", narrows=True)
]


def haplotype_names(loci: Sequence[Locus], haplotypes: IntArray) -> TextArray:
    """``01:01~08:01`` for each row of allele numbers."""
    names: TextArray = joined_alleles(loci, haplotypes).to_numpy(zero_copy_only=False)
    return names


def joined_alleles(loci: Sequence[Locus], haplotypes: IntArray) -> pa.Array:
    """As `haplotype_names`, without a Python string for each."""
    alleles = pa.array([name for locus in loci for name in locus.alleles], pa.large_string())
    starts = np.cumsum([0, *(len(locus.alleles) for locus in loci[:-1])])
    parts = []
    for span in spans(len(haplotypes), 1 + _JOINED_AT_ONCE // len(loci)):
        each = alleles.take((haplotypes[span] + starts).ravel())
        lists = pa.LargeListArray.from_arrays(np.arange(0, len(each) + 1, len(loci)), each)
        parts.append(pc.binary_join(lists, pa.scalar("~", pa.large_string())))
    return pa.concat_arrays(parts or [alleles[:0]])


def short_name(haplotype: str, fallback: str) -> str:
    """A haplotype on an axis: SNP alleles run together, and a name that is still too long gives way."""
    if haplotype.count("~") >= _LONGEST_LABEL:
        return fallback
    alleles = haplotype.split("~")
    if len(haplotype) > _LONGEST_LABEL // 2:
        alleles = list(map(short_allele, alleles))
    if len(haplotype) > _LONGEST_LABEL:
        alleles = [allele.rpartition("*")[2] if allele.find("*") > 0 else allele for allele in alleles]
    name = ("" if all(len(allele) == 1 for allele in alleles) and len(alleles) > 4 else "~").join(alleles)
    return name if len(name) <= _LONGEST_LABEL else fallback


def with_names(frames: Sequence[pd.DataFrame], column: str = "haplotype") -> list[pd.DataFrame]:
    """If some haplotypes are too long to write out, add the names that they go by, numbered from the commonest."""
    if max(frame[column].str.len().max() if len(frame) else 0 for frame in frames) <= _LONGEST_LABEL:
        return list(frames)
    commonest = (
        pd.concat(frames).groupby(column, sort=False).frequency.sum().sort_values(ascending=False, kind="stable")
    )
    short = told_apart(short_name(name, f"Haplotype {at}") for at, name in enumerate(commonest.index, 1))
    names = dict(zip(commonest.index, short, strict=True))
    named = [frame.copy() for frame in frames]
    for frame in named:
        frame.insert(list(frame).index(column) + 1, name_column(column), frame[column].map(names))
    return named


def shown_names(rows: pd.DataFrame, column: str = "haplotype") -> list[str]:
    """The rows' haplotypes on an axis. A result of 0.2.0 has no names, and its long haplotypes go by their row."""
    if name_column(column) in rows:
        return list(rows[name_column(column)])
    places = rows["rank"] if "rank" in rows else rows.index + 1
    return [short_name(name, f"Haplotype {at}") for name, at in zip(rows[column], places, strict=True)]


def allele_name(locus: str, allele: str) -> str:
    """``DQB1*06:02``, whether or not the typings have the gene's name."""
    return allele if "*" in allele[1:] else f"{locus}*{allele.removeprefix('*')}"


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
        titled(drawn, ": ".join(filter(None, [label(controls["population"], 60), drawn.layout.title.text])))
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
