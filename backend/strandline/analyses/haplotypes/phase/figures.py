"""Figures of a `haplotype-phase` result."""

from typing import Annotated

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from strandline.contract.parameters import option, pick
from strandline.results import plotting as plot
from strandline.results.result import Result
from strandline.results.views import figure

Chromosome = Annotated[str | None, pick("The chromosome to show.", table="chromosomes", column="chromosome")]
Block = Annotated[str | None, pick("The block in the middle.", table="blocks", column="block")]
Neighbours = Annotated[int, option("Blocks to show on each side of the chosen one.", ge=0, le=4)]

MOST_BARS = 3_000
MOST_HAPLOTYPES = 12
_THICK_FROM = 0.1
_MOST_LETTERED = 15
"""Variants of a block times the blocks shown: more letters would not fit across a printed column."""
# Each block has one unit of the axis: its alleles, then their frequencies, then the lines to the next block.
_ALLELES_END, _LINES_START = 0.56, 0.78
_ALLELE_COLOURS = {"Reference allele": plot.SKY, "Other allele": plot.ORANGE}


def _has_blocks(result: Result) -> bool:
    return result.tables["blocks"].rows > 0


def _blocks_and_choice(
    result: Result, chromosome: str | None, block: str | None
) -> tuple[pd.DataFrame, str, str | None]:
    """A chromosome's blocks, indexed by their place in the table. Unless one is chosen, it is the longest."""
    blocks = result.table("blocks")
    if block is not None:
        chromosome = blocks.chromosome[blocks.block == plot.chosen(block, blocks.block.tolist(), "block")].iloc[0]
    known = [*blocks.chromosome[:1], *result.table("chromosomes", ["chromosome"]).chromosome]
    chromosome = plot.chosen(chromosome, known, "chromosome")
    blocks = blocks[blocks.chromosome == chromosome]
    return blocks, chromosome, block or (str(blocks.block.iloc[blocks.length.argmax()]) if len(blocks) else None)


def _block_numbers(result: Result, *, chromosome: str | None, block: str | None) -> pd.DataFrame:
    return _blocks_and_choice(result, chromosome, block)[0]


@figure("Blocks along the chromosome", when=_has_blocks, wide=True, numbers=_block_numbers)
def block_map(result: Result, *, chromosome: Chromosome = None, block: Block = None) -> go.Figure:
    """Each bar covers one block, and is as high as the block has common variants. Drag to zoom in, and click a bar to
    see its haplotypes.
    """
    blocks, chromosome, block = _blocks_and_choice(result, chromosome, block)
    if block is None:
        return plot.showing(plot.message("This chromosome has no blocks."), chromosome=chromosome)
    shown = blocks[blocks.index.isin(blocks.length.nlargest(MOST_BARS).index) | (blocks.block == block)]
    ends = np.array([blocks.start.min(), blocks.end.max()]) / 1e6
    drawn = plot.canvas(
        x={
            "title": f"Position on chromosome {plot.label(chromosome, 30)} (Mb)",
            "range": ends + np.diff(ends) * [-0.01, 0.01],
        },
        y=plot.count_axis("Common variants", shown.sites.max()),
        height=280,
        barmode="overlay",
        showlegend=True,
        legend=plot.LEGEND_ABOVE,
    )
    for name, colour, rows in (
        ("Block", plot.BLUE, shown[shown.block != block]),
        ("Chosen block", plot.RED, shown[shown.block == block]),
    ):
        drawn.add_bar(
            name=name,
            x=(rows.start + rows.end) / 2e6,
            y=rows.sites,
            width=rows.length / 1e6,
            # The outline keeps a block in sight that is narrower than a pixel.
            marker={"color": plot.translucent(colour, 0.45), "line": {"color": colour, "width": 1}},
            hovertext=plot.labels(rows.block),
            hovertemplate="%{hovertext}<br>%{y} common variants<extra></extra>",
            **plot.link_rows("blocks", rows.index),
        )
    if len(shown) < len(blocks):
        plot.titled(drawn, f"The longest {MOST_BARS:,} of {len(blocks):,} blocks")
    return plot.showing(drawn, chromosome=chromosome, block=block)


def _around(
    result: Result, chromosome: str | None, block: str | None, neighbours: int
) -> tuple[pd.DataFrame, str | None]:
    blocks, _, block = _blocks_and_choice(result, chromosome, block)
    at = int(np.argmax(blocks.block == block)) if block else 0
    return blocks.iloc[max(0, at - neighbours) : at + neighbours + 1], block


def _haplotype_numbers(result: Result, *, chromosome: str | None, block: str | None, neighbours: int) -> pd.DataFrame:
    return result.table(
        "block_haplotypes", where={"block": _around(result, chromosome, block, neighbours)[0].block.tolist()}
    )


@figure("Haplotypes of neighbouring blocks", when=_has_blocks, wide=True, numbers=_haplotype_numbers)
def block_haplotypes(
    result: Result, *, chromosome: Chromosome = None, block: Block = None, neighbours: Neighbours = 1
) -> go.Figure:
    """Each row of a block is a haplotype, with its frequency; each column is a variant. Lines join haplotypes that lie
    on the same chromosomes: many crossings mean much recombination. Click a block to move along.
    """
    blocks, block = _around(result, chromosome, block, neighbours)
    if block is None:
        return plot.message("This chromosome has no blocks.")
    names = blocks.block.tolist()
    haplotypes, sites, pairings = (
        result.table(table, where={"block": names}) for table in ("block_haplotypes", "block_sites", "block_pairings")
    )
    haplotypes = haplotypes[haplotypes["rank"] <= MOST_HAPLOTYPES]
    deepest = max(1, min(MOST_HAPLOTYPES, blocks.haplotypes.max()))
    places = [
        f"{start / 1e6:,.3f}<br>{length / 1e3:,.1f} kb"
        for start, length in zip(blocks.start, blocks.length, strict=True)
    ]
    drawn = plot.canvas(
        x={
            "title": "Start (Mb) and length of each block",
            "tickvals": np.arange(len(blocks)) + _ALLELES_END / 2,
            "ticktext": places,
            "range": [-0.02, len(blocks) - 1 + _LINES_START],
            **plot.NO_GRID,
        },
        y={"title": "Haplotype, by rank", "range": [deepest + 0.5, 0.5], "dtick": 1, **plot.NO_GRID},
        height=190 + 24 * deepest,
    )
    for at, name in enumerate(names):
        _draw_block(drawn, at, name, haplotypes[haplotypes.block == name], sites[sites.block == name], len(names))
    pairings = pairings.assign(at=pd.Index(names).get_indexer(pd.Index(pairings.block)))
    pairings = pairings[(pairings["at"] < len(names) - 1) & (pairings[["rank", "next_rank"]].max(axis=1) <= deepest)]
    plot.add_key(drawn, _ALLELE_COLOURS)
    for name, width, rows in (
        (f"Together in {_THICK_FROM:.0%} or more", 3, pairings[pairings.frequency >= _THICK_FROM]),
        ("In fewer", 0.8, pairings[pairings.frequency < _THICK_FROM]),
    ):
        gaps = np.full(len(rows), np.nan)
        drawn.add_scatter(
            name=name,
            x=np.column_stack([rows["at"] + _LINES_START, rows["at"] + 0.99, gaps]).ravel(),
            y=np.column_stack([rows["rank"], rows.next_rank, gaps]).ravel(),
            mode="lines",
            line={"color": plot.GREY, "width": width},
            **plot.DECORATION,
        )
    cut = f": the {deepest} commonest haplotypes" if blocks.haplotypes.max() > deepest else ""
    return plot.showing(plot.titled(drawn, f"Around {plot.label(block, 60)}{cut}"), block=block)


def _draw_block(
    drawn: go.Figure, at: int, name: str, haplotypes: pd.DataFrame, sites: pd.DataFrame, blocks: int
) -> None:
    if haplotypes.empty:
        return
    alleles = np.array([haplotype.split("~") for haplotype in haplotypes.haplotype], object)
    edges = at + np.linspace(0, _ALLELES_END, len(sites) + 1)
    middles, ranks = (edges[1:] + edges[:-1]) / 2, haplotypes["rank"].to_numpy()
    places = [
        f"{site} at {position:,}".removeprefix(". at ")
        for site, position in zip(sites.name, sites.position, strict=True)
    ]
    drawn.add_heatmap(
        x=middles,
        y=ranks,
        z=(alleles != sites.ref.to_numpy()).astype(np.int8),
        xgap=int(len(sites) <= 30),
        ygap=3,
        hovertext=[
            plot.labels(f"{place}: {allele}" for place, allele in zip(places, row, strict=True)) for row in alleles
        ],
        hovertemplate="%{hovertext}<extra></extra>",
        **plot.categories(list(_ALLELE_COLOURS.values())),
        **plot.link_values("block", np.full(alleles.shape, name, object)),
    )
    notes = [
        {"x": edges[-1], "y": rank, "text": f"{frequency:.0%}", "xanchor": "left"}
        for rank, frequency in zip(ranks, haplotypes.frequency, strict=True)
    ]
    if len(sites) * blocks <= _MOST_LETTERED:
        notes += [
            {"x": middles[site], "y": ranks[row], "text": plot.label(allele), "font": {"color": "#000"}}
            for (row, site), allele in np.ndenumerate(alleles)
            if len(allele) == 1
        ]
    drawn.layout.annotations += tuple(go.layout.Annotation(note, showarrow=False) for note in notes)


FIGURES = [block_map, block_haplotypes]
