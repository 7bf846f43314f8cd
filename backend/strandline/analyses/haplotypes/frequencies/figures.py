"""Figures of a `haplotypes` result."""

from collections.abc import Iterable
from typing import Annotated

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.analyses.haplotypes.presenting import (
    PopulationControl,
    haplotype_title,
    population_rows,
    short_allele,
    short_name,
    showing_population,
    shown_names,
)
from strandline.contract.parameters import option, pick
from strandline.genome.sequences import natural_key
from strandline.results import plotting as plot
from strandline.results.result import Result
from strandline.results.views import figure

Top = Annotated[int, option("How many of the commonest haplotypes to show.", title="Haplotypes", ge=1, le=60)]
Haplotype = Annotated[str | None, pick("A haplotype to mark.", table="frequencies", column="haplotype", title="Mark")]
Person = Annotated[str | None, pick("The person to show.", table="phases", column="person")]

# Tol's light scheme, made to carry dark text.
_TINTS = ("#77AADD", "#EEDD88", "#44BB99", "#EE8866", "#99DDFF", "#FFAABB", "#BBCC33", "#AAAA00")
_REST = "#DDDDDD"
_MOST_LETTERED_LOCI = 40
_MOST_BARRED_POPULATIONS = 5
_MOST_PAIRS = 10


def _commonest(
    result: Result, population: str | None, top: int, haplotype: str | None
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The top of a population's list, with the marked haplotype wherever it ranks."""
    rows, controls = population_rows(result, "frequencies", population)
    rows = rows[(rows["rank"] <= top) | (rows.haplotype == haplotype)]
    return rows.assign(name=shown_names(rows)), controls


def _loci(result: Result) -> list[str]:
    return [locus["name"] for locus in result.details["loci"]]


def _height(rows: int) -> int:
    return max(260, 110 + 22 * rows)


def _ranked_numbers(result: Result, *, population: str | None, top: int, haplotype: str | None) -> pd.DataFrame:
    return _commonest(result, population, top, haplotype)[0].drop(columns="name")


@figure("Ranked frequencies", numbers=_ranked_numbers)
def ranked_frequencies(
    result: Result, *, population: PopulationControl = None, top: Top = 20, haplotype: Haplotype = None
) -> go.Figure:
    """The commonest haplotypes, with 95% intervals that allow for sampling and for unknown phase. One that is too long
    to write out goes by its name in the table. (+2) after an allele counts others that the typings do not tell from it.
    """
    rows, controls = _commonest(result, population, top, haplotype)
    drawn = plot.canvas(
        x={"title": "Frequency", "rangemode": "tozero"},
        y=plot.name_axis(haplotype_title(_loci(result)), list(rows.name), top_down=True),
        height=_height(len(rows)),
        showlegend="consensus_frequency" in rows,
        legend=plot.LEGEND_ABOVE,
    )
    drawn.add_bar(
        name="Maximum likelihood",
        x=rows.frequency,
        y=np.arange(len(rows)),
        orientation="h",
        marker_color=np.where(rows.haplotype == haplotype, plot.ORANGE, plot.SKY),
        error_x=plot.error_bars(rows.frequency, rows.lower, rows.upper, plot.BLUE, thickness=1.5, width=3),
        hovertext=plot.labels(rows.haplotype, 90),
        textposition="none",
        hovertemplate="%{hovertext}<br>Frequency %{x:.4f}<extra></extra>",
        **plot.link_rows("frequencies", rows.index),
    )
    if "consensus_frequency" in rows:
        drawn.add_scatter(
            name="Consensus phase",
            x=rows.consensus_frequency,
            y=np.arange(len(rows)),
            mode="markers",
            marker={"color": plot.RED, "symbol": "diamond", "size": 8},
            hovertemplate="Counted from the consensus: %{x:.4f}<extra></extra>",
        )
    if (rows.haplotype == haplotype).any() or "consensus_frequency" in rows:
        drawn.data[0].showlegend = False
        marked = {"Marked": plot.ORANGE} if (rows.haplotype == haplotype).any() else {}
        plot.add_key(drawn, {"Maximum likelihood": plot.SKY} | marked)
    return showing_population(drawn, **controls)


def _grid_numbers(result: Result, *, population: str | None, top: int, haplotype: str | None) -> pd.DataFrame:
    rows, _ = _commonest(result, population, top, haplotype)
    loci = _loci(result)
    alleles = rows.haplotype.str.split("~", expand=True).set_axis(loci, axis=1)
    return pd.concat([rows[["rank", "frequency"]].add_prefix("haplotype "), alleles], axis=1)


@figure("Alleles of the commonest haplotypes", numbers=_grid_numbers)
def allele_grid(
    result: Result, *, population: PopulationControl = None, top: Top = 20, haplotype: Haplotype = None
) -> go.Figure:
    """One row per haplotype. Within a locus, equal alleles share a colour; beyond eight alleles, the rest are grey."""
    rows, controls = _commonest(result, population, top, haplotype)
    loci = _loci(result)
    alleles = np.array([name.split("~") for name in rows.haplotype], dtype=object)
    shades = np.minimum(np.column_stack([pd.factorize(column)[0] for column in alleles.T]), len(_TINTS))
    key = {"Allele of the first haplotype": _TINTS[0], "Second allele": _TINTS[1]}
    key |= {f"Allele {at + 1}": _TINTS[at] for at in range(2, min(shades.max() + 1, len(_TINTS)))}
    if np.isin(alleles, ["0", "1"]).all():
        shades, key = np.where(alleles == "1", 0, len(_TINTS)), {"1 (present)": _TINTS[0], "0 (absent)": _REST}
    ranks = [f"{rank} ({share:.1%})" for rank, share in zip(rows["rank"], rows.frequency, strict=True)]
    lettered = len(loci) <= _MOST_LETTERED_LOCI
    drawn = plot.canvas(
        x=plot.name_axis("Locus", loci, most=20, ticks=20),
        y=plot.name_axis("Rank (frequency)", ranks, top_down=True),
        height=_height(len(rows)),
    )
    drawn.add_heatmap(
        z=shades.astype(np.int8),
        **plot.categories([*_TINTS, _REST]),
        xgap=2 if lettered else 0,
        ygap=2,
        text=[plot.labels(map(short_allele, row), 14) for row in alleles],
        texttemplate="%{text}" if lettered else "",
        textfont_color="#1F2933",
        hovertemplate="%{text}<extra></extra>",
        **plot.link_rows("frequencies", np.broadcast_to(rows.index.to_numpy()[:, None], shades.shape)),
    )
    for at in np.flatnonzero(rows.haplotype == haplotype):
        drawn.add_shape(type="rect", x0=-0.5, x1=len(loci) - 0.5, y0=at - 0.5, y1=at + 0.5, line_color=plot.ORANGE)
    return showing_population(plot.labelled(drawn) if lettered else plot.add_key(drawn, key), **controls)


def _shared_rows(result: Result, top: int) -> pd.DataFrame:
    """Each population's frequency of the haplotypes that are commonest on average, and its commonest row for each.

    Where some population's typings do not tell alleles apart, the others' haplotypes are added up alike.
    """
    rows = result.table("frequencies").assign(row=lambda table: table.index)
    alleles = (
        rows.haplotype.str.split("~", expand=True) if rows.haplotype.str.contains("/", regex=False).any() else None
    )
    rows["shown"] = shown_names(rows)
    if alleles is not None:
        coarse = alleles.apply(lambda locus: locus.map(_coarsest(locus.unique()))).agg("~".join, axis=1)
        renamed = coarse != rows.haplotype
        rows.loc[renamed, "shown"] = [
            short_name(*names) for names in zip(coarse[renamed], rows.shown[renamed], strict=True)
        ]
        rows["haplotype"] = coarse
    commonest = rows.groupby("haplotype", sort=False).frequency.sum().nlargest(top).index
    rows = rows[rows.haplotype.isin(commonest)]
    groups = rows.groupby(["haplotype", "population"], sort=False)
    shared = groups[["shown", "row", "lower", "upper"]].first().assign(frequency=groups.frequency.sum())
    shared.loc[groups.size() > 1, ["lower", "upper"]] = np.nan
    shared = shared.reset_index()
    return shared.assign(place=commonest.get_indexer(pd.Index(shared.haplotype))).sort_values("place", kind="stable")


def _coarsest(alleles: Iterable[str]) -> dict[str, str]:
    """For each allele, all that it cannot be told from in some population."""
    joined: dict[str, frozenset[str]] = {}
    for names in (allele.split("/") for allele in alleles):
        together = frozenset(names).union(*(joined.get(name, ()) for name in names))
        joined |= dict.fromkeys(together, together)
    return {allele: "/".join(sorted(joined[allele.split("/")[0]], key=natural_key)) for allele in alleles}


def _shared_numbers(result: Result, *, top: int) -> pd.DataFrame:
    return _shared_rows(result, top)[["population", "haplotype", "frequency", "lower", "upper"]]


@figure("Populations side by side", when=lambda result: result.details["populations"], numbers=_shared_numbers)
def populations_side_by_side(result: Result, *, top: Top = 20) -> go.Figure:
    """The haplotypes that are commonest on average. Alleles that one population's typings do not tell apart are added
    up in all of them; such a sum has no interval.
    """
    rows, populations = _shared_rows(result, top), result.details["populations"]
    first = rows.drop_duplicates("place")
    side = plot.name_axis(haplotype_title(_loci(result)), list(first.shown), top_down=True)
    if len(populations) > _MOST_BARRED_POPULATIONS:
        z, links = (
            rows.pivot(index="place", columns="population", values=name).reindex(columns=populations)
            for name in ("frequency", "row")
        )
        drawn = plot.canvas(
            x=plot.name_axis("Population", populations, most=20, ticks=30), y=side, height=_height(len(first)) + 60
        )
        about = [[f"{plot.label(name, 90)}<br>{plot.label(at, 40)}" for at in populations] for name in first.haplotype]
        return drawn.add_heatmap(
            z=z.fillna(0),
            zmin=0,
            colorscale=plot.SEQUENTIAL,
            colorbar_title="Frequency",
            hovertext=about,
            hovertemplate="%{hovertext}: %{z:.4f}<extra></extra>",
            **plot.link_rows("frequencies", links.fillna(-1)),
        )
    height = _height(len(first)) + 9 * len(first) * (len(populations) - 2)
    drawn = plot.canvas(x="Frequency", y=side, height=height, barmode="group", legend=plot.LEGEND_ABOVE)
    for at, population in enumerate(populations):
        own = rows[rows.population == population]
        drawn.add_bar(
            name=plot.label(population, 30),
            x=own.frequency,
            y=own.place,
            orientation="h",
            marker_color=plot.colour(at),
            error_x=plot.error_bars(own.frequency, own.lower, own.upper),
            hovertemplate="Frequency %{x:.4f}",
            **plot.link_rows("frequencies", own.row),
        )
    return drawn


def _pairs(result: Result, *, person: str | None) -> pd.DataFrame:
    """One person's pairs; by default those of the first person whose phase is in real doubt."""
    if person is None:
        start = next(result.batches("phases", ["person", "posterior"], rows=2_000)).to_pandas()
        doubtful = start[start.posterior.between(0.15, 0.85)]
        person = (doubtful if len(doubtful) else start).person.iloc[0]
    rows = result.table("phases", where={"person": person})
    plot.chosen(person, list(rows.person[:1]), "person")
    return rows


def _pair_names(result: Result, pairs: pd.DataFrame) -> list[str]:
    """A haplotype too long to write out goes by its name, as in the other figures."""
    both = [
        [name for name in pair if isinstance(name, str)] for pair in pairs[["haplotype_1", "haplotype_2"]].to_numpy()
    ]
    where = {"haplotype": [name for pair in both for name in pair]}
    if "population" in pairs:
        where["population"] = pairs.population.iloc[0]
    known = result.table("frequencies", where=where)
    names = dict(zip(known.haplotype, shown_names(known), strict=True))
    return [
        "<br>".join(plot.label(names.get(name) or short_name(name, "A rare haplotype")) for name in pair)
        for pair in both
    ]


@figure("One person's possible pairs", numbers=_pairs, summary=True)
def person_pairs(result: Result, *, person: Person = None) -> go.Figure:
    """The pairs of haplotypes that fit a person's genotypes, and how probable each is."""
    rows = _pairs(result, person=person)
    person, listed, rows = rows.person.iloc[0], len(rows), rows.head(_MOST_PAIRS)
    if rows.status.iloc[0] == "no data":
        return plot.showing(plot.message(f"Nothing was typed in {person}."), person=person)
    names = _pair_names(result, rows)
    side = plot.name_axis(f"Pairs of {plot.label(person, 24)}", names, top_down=True) | {"ticktext": names}
    drawn = plot.canvas(
        x={"title": "Posterior probability", "range": [0, 1.19]}, y=side, height=max(260, 110 + 42 * len(rows))
    )
    drawn.add_bar(
        x=rows.posterior,
        y=np.arange(len(rows)),
        orientation="h",
        width=0.6,
        marker_color=np.where(rows.status == "called", plot.BLUE, plot.GREY),
        texttemplate="%{x:.3f}",
        textposition="outside",
        hovertemplate="Posterior %{x:.4g}<extra></extra>",
        showlegend=False,
    )
    if listed > len(rows):
        plot.titled(drawn, f"The likeliest {len(rows)} of {listed:,} pairs")
    return plot.showing(plot.add_key(drawn, {"Called": plot.BLUE, "Alternative": plot.GREY}), person=person)


@figure("Confidence in one person's phase", when=lambda result: result.details["consensus"], summary=True)
def phase_confidence(result: Result, *, person: Person = None) -> go.Figure:
    """At each heterozygous locus, the probability that its phase relative to the previous one is right."""
    person = _pairs(result, person=person).person.iloc[0]
    confidence = np.array(result.table("calls", ["confidence"], {"person": person}).confidence.iloc[0], dtype=float)
    at = np.flatnonzero(~np.isnan(confidence))
    if not len(at):
        return plot.showing(plot.message(f"{person} has fewer than two heterozygous loci to phase."), person=person)
    ends = [min(0.5, float(confidence[at].min())) - 0.02, 1.02]
    drawn = plot.canvas(x="Locus number", y={"title": "Probability of the right phase", "range": ends}, height=300)
    drawn.add_scatter(
        x=at + 1,
        y=confidence[at],
        mode="markers",
        marker={"color": np.where(confidence[at] < 0.9, plot.RED, plot.BLUE), "size": 6},
        hovertext=plot.labels(result.details["loci"][locus]["name"] for locus in at),
        hovertemplate="%{hovertext}: %{y:.3f}<extra></extra>",
        showlegend=False,
    )
    plot.add_key(drawn, {"0.9 or more": plot.BLUE, "Below 0.9": plot.RED}, symbol="circle")
    return plot.showing(plot.titled(drawn, plot.label(person, 60)), person=person)


FIGURES = [ranked_frequencies, allele_grid, populations_side_by_side, person_pairs, phase_confidence]
