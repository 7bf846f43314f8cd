"""The `strandseq-power` run."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.display.wording import in_words
from strandline.analyses.strandseq.inputs import EarlierRun, PowerOptions
from strandline.analyses.strandseq.model import statuses as st
from strandline.analyses.strandseq.model.drift import USUAL_BROAD_SHARE
from strandline.analyses.strandseq.power.exact import power_by_cells, ratio_distribution, translocation_power
from strandline.analyses.strandseq.power.noise import Noise
from strandline.analyses.strandseq.power.search import Search
from strandline.contract.errors import InputError
from strandline.contract.parallel import map_chunks
from strandline.results.manifest import Headline
from strandline.results.preview import Preview
from strandline.results.result import Result
from strandline.results.tables import Table

ENOUGH = 0.8
ANY_STATE = "any"
_USUAL_LEVEL = 0.001
_REAL_LIBRARIES: dict[Hashable, float] = {"p": 0.4, "alpha": 0.02, "tau": 0.11, "tau_fine": 0.035}
_COLUMNS: dict[str, str | tuple[str, str]] = {
    "status": "The true status.",
    "against": "The status that it is told from.",
    "strand_state": "The cells' state: WW (or CC), WC (or CW), or any: half of each, as cells come.",
    "size": "The segment's bases.",
    "depth": "Reads per megabase in a cell, with two copies.",
    "expected_reads": "Reads in the segment in a cell, with two copies.",
    "cells": "Cells that have the status.",
    "power": "The chance that the event is found and passes; for a known segment, that the test rejects.",
    "recall": "The chance that a given carrier is called. Empty for a known segment, whose carriers are known.",
}


@dataclass(frozen=True)
class PowerDesign:
    statuses: Sequence[str]
    against: str
    sizes: list[int]
    depths: list[float] | None
    cells: list[int]
    level: float | None
    seed: int


@dataclass(frozen=True)
class LinkDesign:
    error: float
    level: float
    pairs: int


@dataclass(frozen=True)
class _Libraries:
    noise: Noise
    depths: list[float]
    cells: int
    bin_size: int


def _libraries(earlier: EarlierRun | None, given: PowerOptions, depths: list[float] | None) -> _Libraries:
    """What the user gives, or else the median cell of their run, or else what real libraries have."""
    usual, cells, bin_size, usual_depths = _REAL_LIBRARIES, 100, 100_000, [100.0, 250.0, 500.0]
    if earlier:
        if earlier.result is None or "events" not in earlier.result.tables:
            message, hint = (
                "This is not a Strand-seq run in which some cell passed.",
                "Give the folder that strandseq wrote.",
            )
            raise InputError(message, code="no-fitted-cells", field="run", hint=hint)
        fitted, bin_size = earlier.result.table("cells").query("`pass`"), earlier.result.details["bin_size"]
        usual = fitted[[name for name in (*usual, "tau_broad", "m") if name in fitted]].median().dropna().to_dict()
        usual, cells = _REAL_LIBRARIES | usual, int(fitted.groupby("sample").size().median())
        usual_depths = [float(f"{max(1, times * usual.get('m', 25) * 1e6 / bin_size):.3g}") for times in (0.5, 1, 2)]
    broad_share = min(1, (usual["tau_broad"] / usual["tau"]) ** 2) if "tau_broad" in usual else USUAL_BROAD_SHARE
    drift = usual["tau"] if given.drift is None else given.drift
    noise = Noise(
        given.p or usual["p"],
        given.background or usual["alpha"],
        drift * usual["tau_fine"] / usual["tau"],
        drift * (1 - broad_share) ** 0.5,
        drift * broad_share**0.5,
    )
    return _Libraries(
        noise, sorted(set(depths or usual_depths)), given.total_cells or cells, given.bin_size or bin_size
    )


def preview(run: EarlierRun | None, libraries: PowerOptions) -> Preview:
    planned = _libraries(run, libraries, None)
    return Preview(
        summary=[
            Headline("noise", "Noise", "Your run's" if run else "That of real libraries"),
            Headline("cells", "Cells in the experiment", planned.cells),
            Headline("bin_size", "Bin size", planned.bin_size),
        ]
    )


def run(earlier: EarlierRun | None, design: PowerDesign, options: PowerOptions, linking: LinkDesign) -> Result:
    statuses = [name for name in dict.fromkeys(design.statuses) if name != design.against]
    if not statuses:
        message = f"There is nothing to tell {design.against} from but itself."
        raise InputError(message, code="bad-parameter", field="statuses", hint="Choose two different statuses.")
    # The search only ever tells a variant from none.
    design = replace(design, level=design.level or (None if design.against == "ref" else _USUAL_LEVEL))
    libraries = _libraries(earlier, options, design.depths)
    power = pd.concat(
        list(map_chunks(lambda name: _of_status(name, design, libraries), statuses, stage="Computing power"))
    )
    counts = np.union1d(np.arange(1, 101), design.cells)
    links = pd.DataFrame(
        {"cells": counts, "power": translocation_power(counts, linking.error, linking.level / linking.pairs)}
    )
    # The exact test's steps make power dip as cells are added, so count from the last dip.
    too_few = links["cells"][links["power"] < ENOUGH].max()
    depth = libraries.depths[len(libraries.depths) // 2]
    first = power[(power["status"] == statuses[0]) & (power["strand_state"] == ANY_STATE) & (power["depth"] == depth)]
    smallest = first["size"][(first["cells"] == min(design.cells)) & (first["power"] >= ENOUGH)].min()
    return Result.create(
        summary=[
            Headline(
                "smallest_size",
                f"Smallest {in_words(statuses[0]).lower()} found (bases)",
                None if pd.isna(smallest) else int(smallest),
                f"Of those given, for 80% power with {min(design.cells)} carrying and {depth:g} reads per megabase.",
            ),
            Headline(
                "translocation_cells",
                "Cells needed for a translocation",
                links["cells"][~(links["cells"] <= too_few)].min(),
                "For 80% power, with phased states.",
            ),
        ],
        tables=[
            Table("power", "Power", "The chance of finding each variant.", power, _COLUMNS),
            Table(
                "translocation_power",
                "Translocation power",
                "The power to link two phased haplotypes.",
                links,
                {"cells": "Cells with phased states, all with the translocation.", "power": "The chance of a link."},
            ),
        ],
        methods=(
            f"{_methods(design, libraries)} Power for a translocation is that of the two-sided exact binomial test at "
            f"level {linking.level:g}/{linking.pairs:,}, with linked pieces disagreeing in "
            f"{linking.error:.1%} of cells."
        ),
    )


def _methods(design: PowerDesign, libraries: _Libraries) -> str:
    noise = libraries.noise
    counts = (
        f"negative binomials (p = {noise.p:.2g}, background {noise.background:.2g}, drift "
        f"{noise.drift(5e6):.2g} over 5 Mb)"
    )
    if design.level:
        return (
            f"Power was computed for the likelihood-ratio test at level {design.level:g} by enumerating Watson and "
            f"Crick counts under {counts} and convolving the ratio's distribution over cells."
        )
    return (
        f"Power was estimated by drawing Watson and Crick counts from {counts}, for variants placed at random on bins "
        f"of {libraries.bin_size / 1000:g} kb in a sample of {libraries.cells:,} cells, and applying the caller's "
        "likelihood, thresholds and filters."
    )


def _of_status(name: str, design: PowerDesign, libraries: _Libraries) -> pd.DataFrame:
    status, cells, rows = st.status_number(name), sorted(set(design.cells)), []
    for size, depth in product(sorted(set(design.sizes)), libraries.depths):
        expected, noise = size * depth / 1e6, libraries.noise
        if design.level:
            pair = [st.STATUSES[status], st.STATUSES[st.status_number(design.against)]]
            # CC mirrors WW, and CW mirrors WC, so neither needs computing.
            ww, wc = (ratio_distribution(pair, ground, expected, noise, noise.drift(size)) for ground in (st.WW, st.WC))
            states = {"WW": ww, "WC": wc, ANY_STATE: (ww + wc) / 2}
            found = {
                state: [(power, np.nan) for power in power_by_cells(one, cells, design.level)]
                for state, one in states.items()
            }
        else:
            found = Search(status, size, depth, noise, libraries.bin_size, libraries.cells, design.seed).powers(cells)
        for state, powers in found.items():
            rows += [
                (name, design.against, state, size, float(depth), expected, count, *both)
                for count, both in zip(cells, powers, strict=True)
            ]
    return pd.DataFrame(rows, columns=list(_COLUMNS))
