"""What every analysis shares: the fixed cost of a command, and the pages of a very long table."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.analyses import analysed
from benchmarks.measure import Row, whole_process
from benchmarks.served import served
from strandline import catalog
from strandline.results.result import Result
from strandline.results.tables import Table

ROWS = 10_000_000
_BLOCK = 500_000
_PAGE = 100


def fixed_cost(scratch: Path) -> Iterator[Row]:
    """An analysis of each field on its example, which takes a moment at most."""
    floor = whole_process([sys.executable, "-c", "import pandas, scipy.special, numba"])
    for name in ("haplotypes", "splicing", "modality", "tss-classify", "strandseq-links"):
        (folder := scratch / name).mkdir()
        example = catalog.find(name).write_example(folder)
        ours = analysed(name, folder / "out", **{slot: list(paths) for slot, paths in example.inputs.items()}).cost
        ratio = ours.cpu / floor.cpu
        yield Row(
            f"`{name}` on its example, whole process",
            ours,
            "importing pandas, scipy.special and numba",
            floor,
            f"{ratio:.2f} times",
            {"at most 2.5 times": ratio <= 2.5},
        )


def _long_table() -> Iterator[pa.Table]:
    """Shaped like a table of changes: a long name of its own in each row, repeated labels, and numbers."""
    rng = np.random.default_rng(1)
    for _ in range(ROWS // _BLOCK):
        start, gene = rng.integers(2 * 10**8, size=_BLOCK), rng.integers(20_000, size=_BLOCK)
        ends = [pc.cast(start + step, pa.string()) for step in (0, 900, 1_100, 4_000)]
        yield pa.table(
            {
                "event": pc.binary_join_element_wise("junction:chr1", *ends, ":"),
                "gene": pc.binary_join_element_wise("Gene", pc.cast(gene, pa.string()), ""),
                "group": pa.array(["neuron", "progenitor", "stem cell"]).take(gene % 3),
                "start": start,
                "cells": rng.integers(10, 3_000, size=_BLOCK),
                **{name: rng.random(_BLOCK) for name in ("psi", "change", "p", "q")},
            }
        )


def pages(_: Path) -> Iterator[Row]:
    columns = dict.fromkeys(next(_long_table()).column_names, "")
    result = Result.create(summary=[], tables=[Table("long", "Long", "", _long_table(), columns)], methods="")
    offsets = (0, 5_000, ROWS // 2, ROWS - _PAGE)
    with served(result) as fetch:
        for how, query, seconds in (
            ("in stored order", {}, 1),
            ("sorted by a number", {"sort": "p"}, 2),
            ("sorted by a repeated label", {"sort": "gene", "descending": True}, 2),
            ("sorted by a long name", {"sort": "event"}, 2),
        ):
            costs = [fetch("tables/long", offset=offset, limit=_PAGE, **query) for offset in offsets]
            slowest = max(costs, key=lambda cost: cost.wall)
            finding = "first, 51st, middle and last page: " + ", ".join(f"{cost.wall:.2f}" for cost in costs) + " s"
            work = f"The slowest page of a table of {ROWS:,} rows, {how}"
            yield Row(work, slowest, finding=finding, targets={f"under {seconds} s": slowest.wall < seconds})
        yield Row("Searching that table's text", fetch("tables/long", search="gene1234", limit=_PAGE))


CASES = [fixed_cost, pages]
