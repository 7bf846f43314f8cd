"""Psi from a `splicing` result, with its reads, names and sheet."""

import numpy as np

from strandline.analyses.distributions.reading.psi_sources import EarlierRun, PsiSource, Request
from strandline.analyses.distributions.reading.psi_values import Values
from strandline.contract.errors import InputError, listing
from strandline.contract.notices import notify
from strandline.inputs.stored_psi import about_samples, counts_molecules, features_of, stored_psi
from strandline.results.result import Result


def from_result(result: Result, request: Request) -> PsiSource:
    values = Values("psi", "the splicing result")
    about, offered, chosen = about_samples(result), features_of(result), request.options.features
    features = chosen if chosen != "auto" else offered[0] if offered else "events"
    if features not in offered:
        raise InputError(
            f"The splicing result has no {features}.",
            code="no-values",
            hint=f"Set the features option to {listing(offered)}." if offered else "Its notices say why.",
            field="features" if offered else None,
            choices=offered,
        )
    reads, withheld = values.reads_beside(), values.reads_beside()
    found = PsiSource(values, f"the {features} of a splicing result, with their reads", reads, withheld=withheld)
    found.about_cells, found.group_column = about, "group" if result.details["groups"] else None
    adjust_for, group_column = result.parameters.get("adjust_for"), result.details.get("group_column")
    found.earlier = EarlierRun(adjust_for, counts_molecules(result), group_column)
    cells = values.cells.add(result.details["samples"])
    for block in request.blocks(stored_psi(result, features), found):
        found.genes.update(zip(block.ids, block.genes, strict=True))
        found.names.update(zip(block.ids, block.names, strict=True))
        where = values.events.add(block.ids)[block.feature], cells[block.sample]
        without = np.isnan(block.psi)
        values.add_entries(*where, np.where(without, block.included / block.reads, block.psi))
        reads.add_entries(*where, block.reads)
        withheld.add_entries(where[0][without], where[1][without], block.reads[without])
    if "cases" not in result.parameters or result.parameters["cases"] == "outrigger":
        message = "The splicing run gave shallow cells a Psi mostly where it is 0 or 1, as outrigger does."
        notify("chosen-by-psi", f"{message} Run it again with today's defaults.", level="warning")
    return found
