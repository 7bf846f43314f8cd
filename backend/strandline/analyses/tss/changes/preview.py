"""Which library is of which condition, and what will be compared."""

import numpy as np
import pandas as pd

from strandline.analyses.tss.changes.study import counts_of, replicates_of
from strandline.analyses.tss.inputs import ChangeOptions, LibrarySheet, SiteCounts
from strandline.contract.errors import InputError
from strandline.contract.notices import notify
from strandline.formats.tables.table import read_table
from strandline.results.manifest import Headline
from strandline.results.preview import Preview, PreviewTable

_MOST_ROWS = 500


def preview(counts: SiteCounts, libraries: LibrarySheet | None, options: ChangeOptions) -> Preview:
    """A fault of the design is a warning here, not an error: the grid that cures it must stay in view."""
    table, proposal = counts_of(counts)
    grid = proposal
    if libraries:
        sheet = read_table(libraries.file if libraries.files else libraries.loaded)
        grid = pd.DataFrame(sheet.text(range(len(sheet.header))), columns=sheet.header)
    summary = [Headline("sites", "Start sites", len(table.sites))]
    tables = [PreviewTable.of("libraries", "The condition of each library", grid)] * (len(grid) <= _MOST_ROWS)
    try:
        study = replicates_of(table, proposal, libraries, options)
    except InputError as error:
        notify(error.code, str(error).removesuffix(f" [{error.code}]"), level="warning")
        return Preview(
            summary=summary,
            tables=tables,
            choices={error.field: error.choices} if error.field and error.choices else {},
        )
    sizes = np.bincount(study.condition)
    planned = pd.DataFrame(
        (study.name(pair), f"{sizes[pair[1]]} and {sizes[pair[0]]}", "yes" if study.is_replicated(pair) else "no")
        for pair in study.comparisons
    ).set_axis(["comparison", "replicates", "tested"], axis=1)
    summary += [Headline("libraries", "Libraries", len(study.names)), Headline("conditions", "Conditions", len(sizes))]
    tables.append(PreviewTable.of("comparisons", "What will be compared", planned))
    return Preview(summary=summary, tables=tables, choices={"baseline": study.conditions})
