"""The `strandseq-power` run."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from strandline.analyses.strandseq.display.wording import in_words
from strandline.analyses.strandseq.model import statuses as st
from strandline.analyses.strandseq.power.exact import power_by_cells, ratio_distribution, translocation_power
from strandline.contract.errors import InputError
from strandline.contract.parallel import map_chunks
from strandline.results.manifest import Headline
from strandline.results.result import Result
from strandline.results.tables import Table

ENOUGH = 0.8
ANY_STATE = "any"
_COLUMNS: dict[str, str | tuple[str, str]] = {
    "status": "The true status.",
    "against": "The status that it is told from.",
    "strand_state": "The cells' state: WW (or CC), WC (or CW), or any: half of each, as cells come.",
    "size": "The segment's bases.",
    "depth": "Reads per megabase in a cell, with two copies.",
    "expected_reads": "Reads in the segment in a cell, with two copies.",
    "cells": "Cells that have the status, tested together.",
    "power": "The chance of detection.",
}


@dataclass(frozen=True)
class PowerDesign:
    statuses: Sequence[str]
    against: str
    sizes: list[int]
    depths: list[float]
    cells: list[int]
    level: float
    p: float
    background: float
    link_error: float
    link_level: float
    link_pairs: int


def run(design: PowerDesign) -> Result:
    statuses = [name for name in dict.fromkeys(design.statuses) if name != design.against]
    if not statuses:
        message = f"There is nothing to tell {design.against} from but itself."
        raise InputError(message, code="bad-parameter", field="statuses", hint="Choose two different statuses.")
    power = pd.concat(list(map_chunks(lambda name: _of_status(name, design), statuses, stage="Computing power")))
    counts = np.union1d(np.arange(1, 101), design.cells)
    level = design.link_level / design.link_pairs
    links = pd.DataFrame({"cells": counts, "power": translocation_power(counts, design.link_error, level)})
    # The exact test's steps make power dip as cells are added, so count from the last dip.
    too_few = links["cells"][links["power"] < ENOUGH].max()
    depth = sorted(design.depths)[len(design.depths) // 2]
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
            Table("power", "Power", "The power to tell two statuses apart.", power, _COLUMNS),
            Table(
                "translocation_power",
                "Translocation power",
                "The power to link two phased haplotypes.",
                links,
                {"cells": "Cells with phased states, all with the translocation.", "power": _COLUMNS["power"]},
            ),
        ],
        methods=(
            f"Power was computed for the likelihood-ratio test at level {design.level:g} by enumerating Watson and "
            f"Crick counts under negative binomials (p = {design.p:g}, background {design.background:g}) and "
            "convolving the ratio's distribution over cells. Power for a translocation is that of the two-sided exact "
            f"binomial test at level {design.link_level:g}/{design.link_pairs:,}, with linked pieces disagreeing in "
            f"{design.link_error:.1%} of cells."
        ),
    )


def _of_status(name: str, design: PowerDesign) -> pd.DataFrame:
    pair = [st.STATUSES[st.status_number(status)] for status in (name, design.against)]
    cells, rows = sorted(set(design.cells)), []
    by_reads: dict[float, dict[str, list[float]]] = {}
    for size, depth in product(sorted(set(design.sizes)), sorted(set(design.depths))):
        if (expected := size * depth / 1e6) not in by_reads:
            # CC mirrors WW, and CW mirrors WC, so neither needs computing.
            ww, wc = (
                ratio_distribution(pair, ground, expected, design.p, design.background) for ground in (st.WW, st.WC)
            )
            states = {"WW": ww, "WC": wc, ANY_STATE: (ww + wc) / 2}
            by_reads[expected] = {state: power_by_cells(one, cells, design.level) for state, one in states.items()}
        for state, powers in by_reads[expected].items():
            rows += [
                (name, design.against, state, size, float(depth), expected, *at)
                for at in zip(cells, powers, strict=True)
            ]
    return pd.DataFrame(rows, columns=list(_COLUMNS))
