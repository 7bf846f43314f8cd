"""The figures and exports of any sites, without the controls that only called sites have."""

import inspect
from dataclasses import replace
from typing import Any, TypeVar, get_type_hints

from strandline.analyses.tss.sites import exports, figures
from strandline.results.views import Export, Figure

View = TypeVar("View", Figure, Export)


def _without(view: View, *controls: str) -> View:
    """The same figure or export with fewer controls: a list that was only classified has no threshold to move."""

    def fixed(*arguments: Any, **others: Any) -> Any:
        return view.function(*arguments, **others)

    signature = inspect.signature(view.function)
    kept = [parameter for name, parameter in signature.parameters.items() if name not in controls]
    fixed.__signature__ = signature.replace(parameters=kept)  # type: ignore[attr-defined]
    fixed.__annotations__ = get_type_hints(view.function, include_extras=True)
    return replace(view, function=fixed)


FIGURES = [
    _without(view, "threshold", "aligned", "place")
    for view in (
        figures.class_overlap,
        figures.utr_lengths,
        figures.site_map,
        figures.promoter_logo,
        figures.condition_overlap,
        figures.offsets,
    )
]
EXPORTS = [_without(view, "threshold") for view in (exports.gff3, exports.bed, exports.promoters, exports.master)]
