"""How the inputs of `age` are understood, from the start of each file."""

from strandline.analyses.age.cells.dating import plan
from strandline.analyses.age.cells.summary import interval_headline
from strandline.analyses.age.inputs import (
    AgeReference,
    CallOptions,
    Cells,
    Chain,
    ColumnOptions,
    EstimatorOptions,
    GroupOptions,
    ReferenceOptions,
)
from strandline.analyses.age.previewing import first_rows, formats_of
from strandline.analyses.age.reading.reference import load_reference
from strandline.analyses.age.reading.sheets import describe_cells
from strandline.formats.chain import read_chain
from strandline.inputs.sheet import Sheet
from strandline.results.manifest import Headline
from strandline.results.preview import Preview


def preview(
    cells: Cells,
    reference: AgeReference,
    samples: Sheet | None,
    chain: Chain | None,
    stated: ReferenceOptions,
    estimating: EstimatorOptions,
    comparing: GroupOptions,
    columns: ColumnOptions,
    calls: CallOptions,
) -> Preview:
    dating = plan(load_reference(reference, stated, start_only=True), estimating, calls)
    about = dating.reference.about
    sheet = describe_cells(cells.files, samples, columns, comparing, about.unit)
    summary = [Headline("cells", "Cells", len(sheet.files))]
    summary += [
        Headline(f"{name}s", f"{name.title()}s", sheet.cells[name].nunique())
        for name in ("group", "animal")
        if name in sheet.cells
    ]
    summary += [*about.headlines(), interval_headline(dating)]
    if chain:
        summary.append(Headline("chains", "Chains", len(read_chain(chain.file).old_names)))
    known = about.model_dump(mode="json", include={"unit", "training_ages", "search_range"})
    return Preview(
        summary=summary,
        tables=[first_rows("cell_files", "Cells", sheet.cells, formats_of(sheet.files, calls.five_columns))],
        choices=dict.fromkeys(
            ("group_by", "adjust_for", "animal_column", "age_column") if samples else (), sheet.columns
        ),
        proposals=sheet.chosen | {"estimator": dating.estimator} | {name: at for name, at in known.items() if at},
    )
