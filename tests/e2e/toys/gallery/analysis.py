"""An analysis with one of everything that a form can show. It sums up files of one number a line."""

from typing import Annotated, Literal

from strandline.contract.declaration import Citation, Example, RowLink, analysis
from strandline.contract.errors import InputError
from strandline.contract.inputs import Input
from strandline.contract.notices import notify
from strandline.contract.parameters import option
from strandline.results.manifest import Headline
from strandline.results.preview import Preview, PreviewTable
from strandline.results.result import Result

ROWS = 40


class Cells(Input):
    description = "A file for each cell."
    formats = ("text",)
    many = True

    def totals(self):
        return {file.name: sum(_numbers(file)) for file in self.files}


class Design(Input):
    description = "Each file's group."
    formats = ("TSV",)


def _numbers(file):
    for line, text in enumerate(file.path.read_text().split(), 1):
        if not text.isdigit():
            raise InputError(f"{text!r} is no count.", code="bad-count", source=file.name, line=line, hint="Fix it.")
        yield int(text)


def _groups(cells, design):
    if design is None:
        return {file.name: "cold" for file in cells.files}
    return dict(line.split("\t") for line in design.file.path.read_text().splitlines()[1:])


def _unit(totals, unit):
    if unit is None and max(totals.values()) > 1000:
        message = "These counts could be in two units."
        raise InputError(message, code="unit-needed", field="unit", choices=["reads", "bases"])
    return unit or "reads"


@analysis(
    title="Gallery",
    area="Toys",
    version=1,
    cite=[Citation("A paper on counting.", "10.0/count")],
    example="analysis:example",
    figures="views:FIGURES",
    exports="views:EXPORTS",
    preview="analysis:preview",
    then=["gallery-size"],
    leads=True,
    links=[RowLink("Without this cell", "cells", "gallery", {"leave_out": "{cell}"})],
)
def gallery(
    cells: Cells,
    design: Annotated[Design | None, option("Each file's group.", advanced=True)] = None,
    *,
    leave_out: Annotated[list[str] | None, option("Cells to leave out.")] = None,
    scale: Annotated[float, option("Multiplies each total.", gt=0)] = 1,
    order: Annotated[Literal["name", "size"], option("How to sort.")] = "name",
    strict: Annotated[bool, option("Has no effect.")] = False,
    unit: Annotated[str | None, option("What was counted.", advanced=True)] = None,
    least: Annotated[int, option("The smallest total to keep.", advanced=True)] = 0,
) -> Result:
    """How much is in each cell?"""
    import pandas as pd

    from strandline.results.tables import Table

    totals, groups = cells.totals(), _groups(cells, design)
    kept = [name for name in totals if name not in (leave_out or [])]
    if 13 in totals.values() and len(totals) < ROWS and not strict:
        raise InputError("Only a run finds this out.", code="unlucky", field="strict")
    frame = pd.DataFrame({"cell": kept, "total": [float(totals[name] * scale) for name in kept]})
    frame["group"] = frame.cell.map(groups)
    notify("first-cell", f"The first cell is {kept[0]}.", level="warning")
    columns = {"cell": "Its file.", "total": "Its sum.", "group": "Its group."}
    return Result.create(
        summary=[
            Headline("cells", "Cells", (frame.total >= least).sum()),
            Headline("unit", "Unit", _unit(totals, unit)),
        ],
        tables=[Table("cells", "Cells", "Each cell.", frame, columns)],
        methods="The counts were added up.",
    )


def preview(cells, design, unit):
    totals = cells.totals()
    rows = [list(row) for row in _groups(cells, design).items()]
    grid = PreviewTable(
        name="design", title="Design", columns=["file", "group"], rows=rows, choices={"group": ["cold", "warm"]}
    )
    return Preview(
        summary=[Headline("cells", "Cells", len(totals))],
        tables=[grid],
        choices={"leave_out": list(totals)},
        proposals={"unit": _unit(totals, unit)},
        obstacles={"gallery-size": "One cell is too few."} if len(totals) == 1 else {},
    )


class Totals(Input):
    description = "A gallery."
    formats = ()
    results_of = ("gallery",)


@analysis(title="Size", area="Toys", version=1, cite=[], example="analysis:example", figures="views:LATER_FIGURES")
def gallery_size(totals: Totals, *, times: Annotated[int, option("A factor.")] = 1) -> Result:
    """How many cells were kept?"""
    from strandline.results.tables import Table

    cells = totals.result.cells[:10]
    return Result.create(
        summary=[Headline("cells", "Cells", times * totals.result.summary["cells"])],
        tables=[Table("cells", "Cells", "The first cells.", cells, dict.fromkeys(cells, "As given."))],
        methods="Counted.",
    )


def example(folder):
    """The cells are named 000 to 039, which a careless page would turn into numbers."""
    for number in range(ROWS):
        (folder / f"{number:03}").write_text(f"{number * 7 % ROWS}\n")
    return Example({"cells": sorted(folder.iterdir())})
