"""Figures of a `haplotype-imputation` result."""

from typing import Annotated

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pyarrow.compute as pc

from strandline.contract.parameters import pick
from strandline.results import plotting as plot
from strandline.results.result import Result
from strandline.results.views import figure

Person = Annotated[str | None, pick("The person to show.", table="people", column="person")]
Population = Annotated[str | None, pick("The population to show.", table="coverage", column="population")]

MOST_ROWS = 15
_SHARE = {"range": [0, 1], "tickformat": ".0%"}


def _rows_of(result: Result, table: str, person: str | None) -> tuple[pd.DataFrame, str]:
    """A person's first rows, indexed by their place in the table."""
    everybody = result.arrow("people", ["person"])["person"]
    known = [person] if person and pc.index(everybody, person).as_py() >= 0 else everybody[:1].to_pylist()
    person = plot.chosen(person, known, "person")
    rows = result.table(table, where={"person": person})
    first = pc.index(result.arrow(table, ["person"])["person"], person).as_py()
    return rows.set_axis(first + np.arange(len(rows)))[:MOST_ROWS], person


def _genotype_numbers(result: Result, *, person: str | None) -> pd.DataFrame:
    return _rows_of(result, "imputed", person)[0]


@figure("One person's likely genotypes", numbers=_genotype_numbers)
def likely_genotypes(result: Result, *, person: Person = None) -> go.Figure:
    """The probability of each genotype. Below the likeliest, each is named by the alleles that it has instead."""
    rows, person = _rows_of(result, "imputed", person)
    if rows.empty:
        return plot.showing(plot.message("Too little was typed for any genotype to be likely."), person=person)
    loci = result.details["loci"]
    genotypes = [[[row[f"{locus}_{side}"] for side in (1, 2)] for locus in loci] for _, row in rows.iterrows()]
    whole = [
        "; ".join(f"{locus} {a} + {b}" for locus, (a, b) in zip(loci, genotype, strict=True)) for genotype in genotypes
    ]
    names = [_other_alleles(loci, genotype, genotypes[0]) or "The likeliest" for genotype in genotypes]
    drawn = plot.canvas(
        x={"title": "Probability", **_SHARE},
        y=plot.name_axis("Genotype", names, top_down=True),
        height=170 + 22 * len(rows),
    )
    drawn.add_bar(
        x=rows.probability,
        y=np.arange(len(rows)),
        orientation="h",
        marker_color=plot.BLUE,
        hovertext=plot.labels(whole, 400),
        hovertemplate="%{hovertext}<br>%{x:.1%}<extra></extra>",
        **plot.link_rows("imputed", rows.index),
    )
    return plot.showing(plot.titled(drawn, f"{plot.label(person, 40)}: {plot.label(whole[0], 400)}"), person=person)


def _other_alleles(loci: list[str], genotype: list[list[str]], likeliest: list[list[str]]) -> str:
    return ", ".join(
        f"{locus}*{allele}"
        for locus, own, theirs in zip(loci, genotype, likeliest, strict=True)
        for allele in dict.fromkeys(own)
        if own.count(allele) > theirs.count(allele)
    )


def _match_numbers(result: Result, *, person: str | None) -> pd.DataFrame:
    return _rows_of(result, "matches", person)[0]


@figure("One person's best donors", when=lambda result: "matches" in result.tables, numbers=_match_numbers)
def best_donors(result: Result, *, person: Person = None) -> go.Figure:
    """For each donor, the probability of no, one and two mismatched alleles. The rest of the bar is three or more."""
    rows, person = _rows_of(result, "matches", person)
    drawn = plot.canvas(
        x={"title": "Probability", **_SHARE},
        y=plot.name_axis("Donor", list(rows.donor), top_down=True, most=24),
        height=170 + 22 * len(rows),
        barmode="stack",
        legend=plot.LEGEND_ABOVE,
    )
    for column, name, colour in (
        ("p_match", "Full match", plot.GREEN),
        ("p_one_mismatch", "One mismatch", plot.SKY),
        ("p_two_mismatches", "Two mismatches", plot.ORANGE),
    ):
        drawn.add_bar(
            name=name,
            x=rows[column],
            y=np.arange(len(rows)),
            orientation="h",
            marker_color=colour,
            hovertext=plot.labels(rows.donor),
            hovertemplate=f"%{{hovertext}}<br>{name}: %{{x:.1%}}<extra></extra>",
            **plot.link_rows("matches", rows.index),
        )
    return plot.showing(plot.titled(drawn, f"Donors for {plot.label(person, 40)}"), person=person)


@figure("How sure the imputation is", summary=True)
def certainty(result: Result) -> go.Figure:
    """People by the probability of their likeliest genotype."""
    counts, edges = np.histogram(result.table("people", ["probability"]).probability.fillna(0), 20, (0, 1))
    drawn = plot.canvas(
        x={"title": "Probability of the likeliest genotype", **_SHARE}, y=plot.count_axis("People", counts.max())
    )
    return drawn.add_bar(
        x=edges[:-1] + 0.025, y=counts, marker_color=plot.BLUE, hovertemplate="%{y:,} people<extra></extra>"
    )


@figure("Coverage of a registry")
def coverage_curve(result: Result, *, population: Population = None) -> go.Figure:
    """The share of patients who would find a full match among so many donors of their own population. A table from a
    small sample overstates it, since it lacks most rare haplotypes; the adjusted curve allows for those.
    """
    rows, names = result.table("coverage"), result.details["populations"]
    drawn = plot.canvas(
        x={"title": "Donors in the registry", "type": "log", "dtick": 1},
        y={"title": "Patients with a full match", "range": [0, 1.02], "tickformat": ".0%"},
        legend=plot.LEGEND_ABOVE,
    )
    if names:
        population = plot.chosen(population, names, "population")
        rows = rows[rows.population == population]
        plot.showing(plot.titled(drawn, plot.label(population, 60)), population=population)
    for column, name, line in (
        ("adjusted_coverage", "Adjusted", {"color": plot.BLUE}),
        ("coverage", "By the table alone", {"color": plot.GREY, "dash": "dash"}),
    ):
        drawn.add_scatter(
            name=name,
            x=rows.donors,
            y=rows[column],
            mode="lines+markers",
            line=line,
            hovertemplate="%{x:,} donors: %{y:.1%}<extra></extra>",
            **plot.link_rows("coverage", rows.index),
        )
    return drawn


FIGURES = [likely_genotypes, best_donors, certainty, coverage_curve]
