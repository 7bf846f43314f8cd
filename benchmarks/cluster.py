"""One run on one and on two Dask workers of one thread each, beside two local threads."""

import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pysam

import strandline
from benchmarks import age
from benchmarks.local_cluster import LocalCluster
from benchmarks.measure import DATA, Cost, Row


def _timed(run: Callable[..., strandline.Result], **where: Any) -> tuple[Cost, list[bytes]]:
    started = time.perf_counter()
    result = run(**where)
    return Cost(wall=time.perf_counter() - started), [result.table_path(name).read_bytes() for name in result.tables]


def _row(work: str, scratch: Path, run: Callable[..., strandline.Result], warm_up: Callable[..., object]) -> Row:
    warm_up(threads=2)
    threads, expected = _timed(run, threads=2)
    costs = []
    with LocalCluster(scratch, 0) as cluster:
        for _ in range(2):
            cluster.add_worker()
            with cluster.client() as client:
                warm_up(cluster=client)
                cost, tables = _timed(run, cluster=client, threads=2)
            if tables != expected:
                raise RuntimeError("The tables differ between the cluster and this machine.")
            costs.append(cost)
    gain, loss = costs[0].wall / costs[1].wall, costs[1].wall / threads.wall
    finding = f"{gain:.2f} times as fast as on one worker, and {loss:.2f} times the time of two threads; the same bytes"
    targets = {"1.7 times": gain >= 1.7, "at most 1.15 times": loss <= 1.15}
    return Row(f"{work} on two workers, warm", costs[1], "two local threads", threads, finding, targets)


def ages(scratch: Path) -> Iterator[Row]:
    table, distinct = age.write_study(scratch)
    reference, cells = strandline.age_reference(table, unit="months"), age.repeated(distinct, 1_000)
    yield _row(
        "Age of 1,000 cells of 500,000 rows",
        scratch,
        lambda **where: strandline.age(cells, reference, **where),
        lambda **where: strandline.age(distinct, reference, **where),
    )


def alignments(scratch: Path) -> Iterator[Row]:
    """Real reads, each many times over, so that a file has as many records as a single cell's."""
    real, folder = DATA / "splicing" / "abi1", scratch / "cells"
    pysam.merge("-o", str(first := scratch / "cell.bam"), *map(str, sorted((real / "bam").glob("*.bam")) * 3))
    folder.mkdir()
    files = [Path(shutil.copy(first, folder / f"cell{number:03}.bam")) for number in range(200)]
    yield _row(
        f"Splicing from 200 BAM files of {int(str(pysam.view('-c', str(first)))):,} records",
        scratch,
        lambda **where: strandline.splicing(folder, real / "annotation.gtf.gz", **where),
        lambda **where: strandline.splicing(files[:6], real / "annotation.gtf.gz", **where),
    )


CASES = [ages, alignments]
