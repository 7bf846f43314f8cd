"""A result as an idle server serves it."""

import importlib
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import strandline
from benchmarks.measure import Cost, Row

# The tests have no type annotations, so they are kept out of the type checker's sight.
harness: Any = importlib.import_module("tests.server.harness")


@contextmanager
def served(result: strandline.Result) -> Iterator[Callable[..., Cost]]:
    """Give a function that times one request for a path under the result's run.

    The result takes the place of a small run's, after that one has made the server load its libraries.
    """
    with tempfile.TemporaryDirectory() as scratch, harness.Site(Path(scratch), toys=False) as site:
        caller = site.start().admin
        run = caller.when(caller.start("strandseq-power"))["id"]

        def fetch(path: str, **query: Any) -> Cost:
            started = time.perf_counter()
            caller.get(f"/runs/{run}/{path}", params=query).raise_for_status()
            return Cost(wall=time.perf_counter() - started)

        fetch("tables/power")
        fetch(f"figures/{caller.get(f'/runs/{run}/result').json()['figures'][0]['name']}")
        shutil.rmtree(place := site.lab.folder.result(run, 1))
        result.save(place)
        fetch("result")
        yield fetch


def slowest_figure(result: strandline.Result) -> Row:
    with served(result) as fetch:
        costs = {figure.title: fetch(f"figures/{name}") for name, figure in result.figures.items()}
    title = max(costs, key=lambda title: costs[title].wall)
    work = f"The slowest of that result's {len(costs)} figures, served for the first time"
    return Row(work, costs[title], finding=title, targets={"under 1 s": costs[title].wall < 1})
