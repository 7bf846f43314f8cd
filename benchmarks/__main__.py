"""`python -m benchmarks [AREA[:CASE] ...]` measures, and rewrites those rows of docs/benchmarks.md.

Each area's module lists `CASES`: functions that take a scratch folder and yield rows.
"""

import compileall
import importlib
import os
import re
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import Cost, PeerMissingError, Row
from benchmarks.summary import write_summary
from strandline.version import __version__

AREAS = ("haplotypes", "splicing", "distributions", "tss", "age", "strandseq", "cluster", "results", "platform")
PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
_SHARED_FROM_SECONDS = 10


def table_line(case: str, row: Row) -> str:
    ours, two, targets = row.ours, row.ours.two_threads, dict(row.targets)
    both = ""
    if two:
        both = f"{_seconds(two.wall)} ({ours.gain:.2f}×)"
        if ours.busy > _SHARED_FROM_SECONDS:
            targets["1.6× on two threads"] = ours.gain >= 1.6
    memory = " / ".join(f"{cost.megabytes:,.0f}" for cost in (ours, two) if cost and cost.megabytes)
    theirs = f"{row.against}: {_cost(row.theirs)}" if row.theirs else row.against
    verdicts = "; ".join(f"{target} ({'met' if met else '**missed**'})" for target, met in targets.items())
    cells = [
        f"`{case}`",
        row.work,
        _seconds(ours.cpu),
        _seconds(ours.wall),
        both,
        memory,
        theirs,
        row.finding,
        verdicts,
        __version__,
    ]
    return f"| {' | '.join(cells)} |"


def _seconds(seconds: float) -> str:
    return "" if not seconds else f"{seconds:,.0f} s" if seconds >= 100 else f"{seconds:.3g} s"


def _cost(cost: Cost) -> str:
    return _seconds(cost.cpu or cost.wall) + (f", {cost.megabytes:,.0f} MB" if cost.megabytes else "")


def record(case: str, lines: list[str]) -> None:
    """Put a case's rows in place of its earlier ones. The table ends the page, grouped by area."""
    page = PAGE.read_text(encoding="utf-8").splitlines()
    prose = [line for line in page if not line.startswith("| `")]
    rows = [line for line in page if line.startswith("| `") and not line.startswith(f"| `{case}`")] + lines
    rows.sort(key=lambda line: (AREAS.index(re.split("[`:]", line)[1]), line.split("`")[1]))
    PAGE.write_text("\n".join([*prose, *rows]) + "\n", encoding="utf-8")


def main(wanted: list[str]) -> None:
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    # An installed package has its bytecode. Under PYTHONDONTWRITEBYTECODE a checkout would be compiled at every start.
    compileall.compile_dir(PAGE.parents[1] / "backend", quiet=1)
    for area, _, only in (word.partition(":") for word in wanted or AREAS):
        for measure in importlib.import_module(f"benchmarks.{area}").CASES:
            if only not in ("", measure.__name__):
                continue
            case = f"{area}:{measure.__name__}"
            try:
                with tempfile.TemporaryDirectory(prefix="strandline-bench-") as scratch:
                    lines = [table_line(case, row) for row in measure(Path(scratch))]
            except PeerMissingError as error:
                print(f"{case} was not measured: {error}", flush=True)
                continue
            print("\n".join(lines), flush=True)
            record(case, lines)
            write_summary(PAGE)


if __name__ == "__main__":
    main(sys.argv[1:])
