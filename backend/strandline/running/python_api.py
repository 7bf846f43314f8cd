"""Each analysis as a plain function, for scripts and notebooks."""

import inspect
from collections.abc import Callable
from typing import Any

from strandline.contract.declaration import Analysis
from strandline.contract.parameters import flat_keywords
from strandline.results.result import Result
from strandline.running.run import run

_RUNNING = {
    "threads": "Threads to use; all cores by default. It never changes the result.",
    "cluster": "A Dask scheduler's address, its scheduler file or a Client, to share the files among its workers.",
}


def as_function(analysis: Analysis) -> Callable[..., Result]:
    slots = inspect.signature(analysis.function).parameters
    declared = [*(slots[name] for name in analysis.inputs), *flat_keywords(analysis.function)]
    declared += [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in _RUNNING]
    signature = inspect.Signature([parameter.replace(annotation=parameter.empty) for parameter in declared])

    def call(*arguments: Any, threads: int | None = None, cluster: Any = None, **keywords: Any) -> Result:
        inputs = {name: keywords.pop(name) for name in analysis.inputs if name in keywords}
        given = signature.bind_partial(*arguments, **inputs).arguments
        return run(analysis, given, keywords, threads=threads, cluster=cluster)

    entries = [(slot.name, slot.description) for slot in analysis.inputs.values()]
    entries += [(parameter.name, parameter.description) for parameter in analysis.parameters]
    entries += _RUNNING.items()
    call.__name__ = call.__qualname__ = analysis.function.__name__
    call.__signature__ = signature  # type: ignore[attr-defined]
    call.__doc__ = f"{analysis.question}\n\n{analysis.description}\n\nParameters\n----------\n" + "\n".join(
        f"{name}\n    {description}" for name, description in entries
    )
    return call
