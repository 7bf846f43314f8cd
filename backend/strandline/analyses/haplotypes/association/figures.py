"""Figures of a `haplotype-association` result."""

from typing import Annotated, Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.analyses.haplotypes.presenting import (
    FINDINGS,
    PopulationControl,
    allele_name,
    haplotype_title,
    population_rows,
    short_allele,
    showing_population,
    shown_names,
)
from strandline.contract.arrays import FloatArray
from strandline.contract.parameters import option, pick
from strandline.results import plotting as plot
from strandline.results.result import Result
from strandline.results.views import figure

_MOST_ROWS = 40
_MOST_NAMED = 6
_PER = {"additive": "per copy", "dominant": "for carriers", "recessive": "for two copies"}

LocusControl = Annotated[str | None, pick("The locus to show.", table="alleles", column="locus")]


def _ratio_ticks(ratios: FloatArray) -> dict[str, Any]:
    """Plotly's own ticks on a log axis write 0.2 as 2, which on this axis reverses the effect."""
    powers = np.log10(np.append(ratios[np.isfinite(ratios) & (ratios > 0)], 1))
    low, high = int(np.floor(powers.min())), int(np.ceil(powers.max()))
    steps = (1, 1.2, 1.5, 2, 3, 5, 7, 8.5) if np.ptp(powers) < 0.7 else (1, 2, 5) if np.ptp(powers) < 2 else (1,)
    every = plot.stride(high - low, 6)
    ticks = [step * 10.0**power for power in range(low, high + 1) if power % every == 0 for step in steps]
    return {"tickvals": ticks, "ticktext": [f"{tick:g}" for tick in ticks]}


def _trait(result: Result) -> str:
    """With the value that marks a case, and whatever is held fixed."""
    case, held = result.details.get("case"), result.parameters.get("condition")
    trait = plot.label(result.details["trait"], 30) + ("" if case is None else f" = {plot.label(case, 20)}")
    return trait + (f", given {plot.label(', '.join(held), 60)}" if held else "")


def _colours(q: Any) -> Any:
    return np.where(q < 0.05, plot.RED, plot.BLUE)


def _finished(drawn: go.Figure, result: Result, controls: dict[str, Any], shown: str = "") -> go.Figure:
    drawn.update_traces(showlegend=False)
    plot.titled(plot.add_key(drawn, FINDINGS), ": ".join(filter(None, [_trait(result), shown])))
    return showing_population(drawn, **controls)


def _effects(result: Result, values: pd.DataFrame, names: list[str], side: str, colours: Any, table: str) -> go.Figure:
    """A forest plot. `values` has the effect and the ends of its interval, as odds ratios for a binary trait."""
    binary, per = result.details["binary"], _PER[result.parameters["effect"]]
    effect, lower, upper = values.to_numpy(float).T
    drawn = plot.canvas(
        x={"title": f"Odds ratio {per}", "type": "log", **_ratio_ticks(values.to_numpy(float))}
        if binary
        else {"title": f"Change in {plot.label(result.details['trait'], 30)} {per}", "zeroline": False},
        y=plot.name_axis(side, names, top_down=True, most=55),
        height=max(320, 130 + 24 * len(values)),
        shapes=[plot.guide(x=int(binary))],
    )
    return drawn.add_scatter(
        x=effect,
        y=np.arange(len(values)),
        mode="markers",
        marker={"color": colours, "size": 9, "symbol": "square"},
        error_x=plot.error_bars(effect, lower, upper, thickness=2),
        hovertext=plot.labels(names),
        hovertemplate="%{hovertext}: %{x:.3g}<extra></extra>",
        **plot.link_rows(table, values.index),
    )


def _allele_names(rows: pd.DataFrame) -> list[str]:
    return [allele_name(locus, short_allele(allele)) for locus, allele in zip(rows.locus, rows.allele, strict=True)]


def _has(table: str) -> Any:
    return lambda result: table in result.tables and result.tables[table].rows > 0


def _allele_numbers(result: Result, *, population: str | None) -> pd.DataFrame:
    return population_rows(result, "alleles", population)[0]


@figure("Alleles along the loci", when=_has("alleles"), wide=True, numbers=_allele_numbers)
def alleles_along_loci(result: Result, *, population: PopulationControl = None) -> go.Figure:
    """Every allele's test, the loci in the order of the chromosome. A triangle points up if carriers have more of the
    trait. The line marks p = 0.05, which one allele in twenty passes by chance.
    """
    rows, controls = population_rows(result, "alleles", population)
    if (rows := rows[rows.p.notna()]).empty:
        return plot.showing(plot.message("No allele could be tested."), **controls)
    loci, within = result.details["loci_in_order"], rows.groupby("locus")
    # The alleles of a locus stand in the order of their names, so that relatives are neighbours.
    places = (within.allele.rank(method="first") - 0.5) / within.allele.transform("size") - 0.5
    x, y = pd.Index(loci).get_indexer(pd.Index(rows.locus)) + 0.8 * places.to_numpy(), plot.minus_log10(rows.p)
    names = _allele_names(rows)
    drawn = plot.canvas(
        x=plot.name_axis("Locus", loci, most=20, ticks=25),
        y=plot.P_AXIS | {"range": [0, 1.15 * max(y.max(), 1.5)]},
        height=380,
        shapes=[plot.guide(y=-np.log10(0.05))],
    )
    drawn.add_scatter(
        x=x,
        y=y,
        mode="markers",
        marker={
            "color": _colours(rows.q),
            "size": np.where(rows.q < 0.05, 11, 8 if len(rows) < 400 else 6),
            # Plotly takes marks of several sizes for bubbles, which it fades and outlines.
            "opacity": 1,
            "line": {"width": 0},
            "symbol": np.where(rows.score > 0, "triangle-up", "triangle-down"),
        },
        cliponaxis=False,
        hovertext=plot.labels(f"{name}: p = {p:.3g}" for name, p in zip(names, rows.p, strict=True)),
        hovertemplate="%{hovertext}<extra></extra>",
        **plot.link_rows("alleles", rows.index),
    )
    best = [at for at in np.argsort(-y, kind="stable")[:_MOST_NAMED] if rows.q.iloc[at] < 0.05]
    drawn.update_layout(annotations=plot.point_names(x[best], y[best], [names[at] for at in best], width=len(loci)))
    return _finished(drawn, result, controls)


def _strongest(result: Result, *, population: str | None, locus: str | None, top: int) -> pd.DataFrame:
    rows = population_rows(result, "alleles", population)[0]
    rows = rows[rows.p.notna() & ((rows.locus == locus) | (locus is None))]
    return rows.sort_values("p", kind="stable").head(top)


@figure("Effects of alleles", when=_has("alleles"), numbers=_strongest)
def allele_effects(
    result: Result,
    *,
    population: PopulationControl = None,
    locus: LocusControl = None,
    top: Annotated[int, option("How many alleles to show.", title="Alleles", ge=1, le=60)] = 15,
) -> go.Figure:
    """The alleles with the smallest p, each against all the others at its locus, with 95% intervals. The strongest
    of many overstate their effects, and their intervals do not allow for that.
    """
    everything, controls = population_rows(result, "alleles", population, ["p"])
    if (rows := _strongest(result, population=population, locus=locus, top=top)).empty:
        return plot.showing(plot.message("No allele could be tested here."), **controls)
    values = rows[["odds_ratio" if result.details["binary"] else "estimate", "lower", "upper"]]
    drawn = _effects(result, values, _allele_names(rows), "Allele", _colours(rows.q), "alleles")
    among = f"at {plot.label(locus, 20)}" if locus else f"of {everything.p.count():,} alleles"
    return _finished(drawn, result, controls, f"the strongest {len(rows)} {among}")


def _position_rows(result: Result, *, population: str | None, locus: str | None) -> pd.DataFrame:
    """By default, of the locus with the strongest position."""
    rows = population_rows(result, "residues", population)[0].dropna(subset="p")
    return rows[rows.locus == (locus or rows.locus.iloc[int(rows.p.argmin())])] if len(rows) else rows


@figure("Amino-acid positions", when=_has("residues"), wide=True, numbers=_position_rows)
def residue_positions(result: Result, *, population: PopulationControl = None, locus: LocusControl = None) -> go.Figure:
    """Each position of a protein at which people differ. Positions that divide the alleles alike have one p, and the
    data cannot say which of them matters. The line marks p = 0.05.
    """
    controls = population_rows(result, "residues", population, ["p"])[1]
    if (rows := _position_rows(result, population=population, locus=locus)).empty:
        return plot.showing(plot.message("No position was tested at this locus."), **controls)
    x, y = rows.position.to_numpy(float), plot.minus_log10(rows.p)
    drawn = plot.canvas(
        x={"title": f"Position in the mature protein of {plot.label(rows.locus.iloc[0], 20)}", "zeroline": False},
        y=plot.P_AXIS | {"range": [0, 1.15 * max(y.max(), 1.5)]},
        height=340,
        shapes=[plot.guide(y=-np.log10(0.05))],
    )
    drawn.add_scatter(
        x=x,
        y=y,
        mode="markers",
        marker={"color": _colours(rows.q), "size": 7},
        cliponaxis=False,
        hovertext=plot.labels(f"{row.position} ({row.residues}): p = {row.p:.3g}" for row in rows.itertuples()),
        hovertemplate="%{hovertext}<extra></extra>",
        **plot.link_rows("residues", rows.index),
    )
    best = [at for at in np.argsort(-y, kind="stable")[:_MOST_NAMED] if rows.q.iloc[at] < 0.05]
    drawn.update_layout(
        annotations=plot.point_names(x[best], y[best], [f"{x[at]:g}" for at in best], width=np.ptp(x) / 3)
    )
    return _finished(drawn, result, controls)


@figure("Effects of haplotypes")
def forest(result: Result, *, population: PopulationControl = None) -> go.Figure:
    """Each haplotype's effect against the baseline, the commonest haplotype, with its 95% interval. The colour is that
    of its score test against all other haplotypes.
    """
    rows, controls = population_rows(result, "coefficients", population)
    baseline, others = (rows.index[rows.kind == kind] for kind in ("baseline", "haplotype"))
    rows = rows.loc[[*baseline, *others[:_MOST_ROWS]]]
    notes = rows.status.map(lambda status: "" if status == "estimated" else f" ({status.partition(':')[0]})")
    names = [name + note for name, note in zip(shown_names(rows, "term"), notes, strict=True)]
    values = rows[["estimate", "lower", "upper"]].copy()
    values.loc[baseline] = 0
    q = rows.term.map(population_rows(result, "scores", population)[0].set_index("haplotype").q)
    colours = np.where(rows.kind == "baseline", plot.GREY, _colours(q))
    side = haplotype_title(result.details["loci"])
    drawn = _effects(
        result, values.apply(np.exp) if result.details["binary"] else values, names, side, colours, "coefficients"
    )
    return _finished(drawn, result, controls, f"the first {_MOST_ROWS} of {len(others)}" * (len(others) > _MOST_ROWS))


@figure("Scores of haplotypes")
def haplotype_scores(result: Result, *, population: PopulationControl = None) -> go.Figure:
    """Each haplotype against all the others, in standard deviations. With few cases a large score can be chance: the
    colour says whether it is a finding.
    """
    rows, controls = population_rows(result, "scores", population)
    rows, scored = rows.assign(name=shown_names(rows)), rows.score.count()
    rows = rows.loc[rows.score.dropna().abs().nlargest(_MOST_ROWS).index].sort_values("score", ascending=False)
    if rows.empty:
        return plot.showing(plot.message("No haplotype could be scored."), **controls)
    higher = "cases" if result.details["binary"] else "higher values"
    side = plot.name_axis(haplotype_title(result.details["loci"]), list(rows.name), top_down=True)
    drawn = plot.canvas(x=f"Score (above 0: goes with {higher})", y=side, height=max(280, 130 + 22 * len(rows)))
    drawn.add_bar(
        x=rows.score,
        y=np.arange(len(rows)),
        orientation="h",
        marker_color=_colours(rows.q),
        hovertext=plot.labels(f"{name}: p = {p:.3g}" for name, p in zip(rows.name, rows.p, strict=True)),
        hovertemplate="%{hovertext}<extra></extra>",
        textposition="none",
        **plot.link_rows("scores", rows.index),
    )
    return _finished(drawn, result, controls, f"the most extreme {len(rows)} of {scored}" * int(len(rows) < scored))


def _window_numbers(result: Result, *, population: str | None) -> pd.DataFrame:
    return population_rows(result, "windows", population)[0]


@figure("Sliding windows", when=_has("windows"), wide=True, numbers=_window_numbers)
def sliding_windows(result: Result, *, population: PopulationControl = None) -> go.Figure:
    """The global test of each run of neighbouring loci, drawn over its span. The line marks p = 0.05."""
    rows, controls = population_rows(result, "windows", population)
    half = (result.parameters["window"] - 1) / 2
    drawn = plot.canvas(
        x=plot.name_axis("Locus", result.details.get("loci_in_order", result.details["loci"]), most=20, ticks=25),
        y=plot.P_AXIS,
        height=340,
        shapes=[plot.guide(y=-np.log10(0.05))],
    )
    drawn.add_scatter(
        x=np.arange(len(rows)) + half,
        y=plot.minus_log10(rows.p),
        mode="markers",
        marker={"color": _colours(rows.q), "size": 9 if len(rows) < 100 else 5},
        error_x={"type": "constant", "value": half, "color": plot.GREY, "width": 0, "thickness": 1.5},
        hovertext=plot.labels(f"{row.first_locus} to {row.last_locus}: p = {row.p:.3g}" for row in rows.itertuples()),
        hovertemplate="%{hovertext}<extra></extra>",
        **plot.link_rows("windows", rows.index),
    )
    return _finished(drawn, result, controls)


FIGURES = [alleles_along_loci, allele_effects, residue_positions, forest, haplotype_scores, sliding_windows]
