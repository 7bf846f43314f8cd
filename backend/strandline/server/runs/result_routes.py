"""A finished run's description, tables, figures and downloads.

Table and figure libraries load on first use, so that a server which only moves files stays small.
"""

from pathlib import Path
from typing import Annotated, Any

from anyio.to_thread import run_sync
from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import Field, WithJsonSchema
from pydantic_core import to_jsonable_python

from strandline import catalog
from strandline.contract.declaration import RowLink
from strandline.contract.errors import InputError, clipped, listing
from strandline.contract.inputs import Source
from strandline.contract.parameters import Parameter, validated
from strandline.results.folder import NotInResultError, named
from strandline.results.manifest import Manifest
from strandline.results.result import Result
from strandline.results.saving import REPORT
from strandline.running.handles import open_result
from strandline.server.access import Caller, ReadableRun, TheLab, readable
from strandline.server.downloads import BYTES, TSV, TSV_ROWS, NewDownload, send_file
from strandline.server.files.models import File
from strandline.server.files.storage import source_of
from strandline.server.problems import RefusedError
from strandline.server.runs.crate import crate
from strandline.server.runs.submit import input_records
from strandline.server.schema import Body, Identifier, Paged, Prose, Search, View
from strandline.server.worker.errands import errand

router = APIRouter(prefix="/runs/{run_id}", tags=["results"])


class ExportView(View):
    name: str
    title: str
    description: str
    controls: list[Parameter]


class FigureView(ExportView):
    wide: bool


class NextStep(View):
    analysis: str
    title: str
    input: str
    """The input that takes this run's id."""


class ResultView(View):
    manifest: Manifest
    figures: list[FigureView]
    exports: list[ExportView]
    next_steps: list[NextStep]
    row_links: list[RowLink]


class Row(Body):
    table: Identifier
    number: int = Field(ge=0, description="Its place in the stored table, from 0.")


class Selection(View):
    controls: dict[str, str]
    row: Row | None


class Choice(Body):
    controls: dict[Identifier, Prose] = Field({}, max_length=100, description="As they stand.")
    row: Row | None = Field(None, description="The row that was chosen before.")
    changes: dict[Identifier, Prose | None] = Field({}, max_length=100, description="Null unsets a control.")
    new_row: Row | None = None


# The usual schema of a tuple, with prefixItems, is more than some OpenAPI tools can check an answer against.
_TWO_TEXTS = {"type": "array", "items": {"type": "string"}, "minItems": 2, "maxItems": 2}
Labelled = Annotated[tuple[str, str], WithJsonSchema(_TWO_TEXTS)]


class TablePage(View):
    total: int
    """Rows that pass the search and the filters."""
    columns: list[str]
    rows: list[list[Any]]
    row_numbers: list[int]
    """Each row's place in the stored table, from 0, which is how figures refer to it."""


def _result(run: ReadableRun, lab: TheLab) -> Result:
    if run.state != "succeeded":
        raise RefusedError(409, f"This run has no result: its state is {run.state}.", code="no-result")
    return open_result(lab.folder.result(run.id, run.attempt))


async def _controls(request: Request) -> dict[str, str]:
    """A control that is repeated is a list."""
    return {key: ",".join(request.query_params.getlist(key)) for key in request.query_params}


Finished = Annotated[Result, Depends(_result)]
Controls = Annotated[dict[str, str], Depends(_controls)]


@router.get("/result")
def get_result(result: Finished) -> ResultView:
    takers = [(later, later.input_for(result.analysis)) for later in catalog.analyses()]
    links = result.declaration.links if result.declaration else ()
    return ResultView(
        manifest=result.manifest,
        figures=[FigureView.model_validate(figure) for figure in result.figures.values()],
        exports=[ExportView.model_validate(export) for export in result.exports.values()],
        next_steps=[
            NextStep(analysis=later.name, title=later.title, input=slot.name) for later, slot in takers if slot
        ],
        row_links=[link for link in links if link.table in result.tables],
    )


@router.post("/selection")
async def resolve_selection(choice: Choice, result: Finished, request: Request) -> Selection:
    """The controls and the row that a page should show after a choice, so that they agree. Nothing is stored."""

    def resolve() -> Selection:
        from strandline.results.selection import Choices

        choices, new, earlier = Choices(result), choice.new_row, choice.row
        changes = (choices.of_row(new.table, new.number) if new else {}) | choice.changes
        controls = choices.resolved(choice.controls, changes)
        if new:
            return Selection(controls=controls, row=new)
        known = (earlier.table, earlier.number) if earlier and earlier.table in result.tables else None
        row = choices.row_after(known, controls, changes)
        return Selection(controls=controls, row=Row(table=row[0], number=row[1]) if row else None)

    return await run_sync(resolve, limiter=request.app.state.table_readers)


@router.get("/tables/{table}.tsv", **TSV)
def download_table(table: str, result: Finished, download: NewDownload) -> Response:
    from strandline.results.tsv import table_as_tsv

    if table in result.tables and result.tables[table].detail:
        hint = f"The exports are {listing(result.exports, 30) or 'none'}; archive.zip has the table as Parquet."
        raise NotInResultError(f"{table} is a detail table, which has no TSV.", code="detail-table", hint=hint)
    return download.stream(table_as_tsv(result, table, TSV_ROWS), f"{table}.tsv")


@router.get("/tables/{table}")
async def get_table_page(
    table: str,
    result: Finished,
    window: Paged,
    request: Request,
    sort: str | None = None,
    descending: bool = False,
    search: Search = "",
    filters: Annotated[
        list[str] | None, Query(alias="filter", description="`column:value`; for numbers also `>=5` or `5..9`.")
    ] = None,
) -> TablePage:
    def read() -> TablePage:
        from strandline.results.paging import page

        wanted = dict(_filter(result, table, text) for text in filters or ())
        place = {"offset": window.offset, "limit": window.limit}
        found = page(result, table, sort=sort, descending=descending, search=search, filters=wanted, **place)
        # Detail tables may hold packed bytes.
        return TablePage.model_validate(to_jsonable_python(found, bytes_mode="base64"))

    return await run_sync(read, limiter=request.app.state.table_readers)


def _filter(result: Result, table: str, text: str) -> tuple[str, str]:
    """Both a column's name and a value may hold colons."""
    result.table_path(table)
    names = [column.name for column in result.tables[table].columns]
    if not (fitting := [name for name in names if text.startswith(f"{name}:")]):
        message = f"The filter {clipped(text)!r} does not start with a column's name and a colon."
        raise InputError(message, code="bad-filter", hint=f"The columns are {listing(names, 30)}.")
    name = max(fitting, key=len)
    return name, text[len(name) + 1 :]


@router.get("/tables/{table}/values")
async def list_column_values(
    table: str,
    column: str,
    result: Finished,
    request: Request,
    search: Search = "",
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
) -> list[str]:
    """A column's distinct values, in order of first appearance."""

    def read() -> list[str]:
        from strandline.results.paging import distinct_values

        return distinct_values(result, table, column, search=search, limit=limit)

    return await run_sync(read, limiter=request.app.state.table_readers)


@router.get("/tables/{table}/labels")
async def list_labelled_values(
    table: str,
    column: str,
    result: Finished,
    request: Request,
    about: Annotated[list[str] | None, Query(max_length=5, description="The columns that make a label.")] = None,
    search: Search = "",
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
) -> list[Labelled]:
    """A column's distinct values, each with its name, or else a label in words. `search` looks in both."""

    def read() -> list[tuple[str, str]]:
        from strandline.results.paging import labelled_values

        return labelled_values(result, table, column, about or (), search=search, limit=limit)

    return await run_sync(read, limiter=request.app.state.table_readers)


@router.get("/figures/{figure}.tsv", **TSV)
async def download_figure_numbers(
    figure: str, result: Finished, controls: Controls, request: Request, download: NewDownload
) -> Response:
    """The numbers that a figure shows. Controls go in the query."""

    def read() -> Response:
        from strandline.results.tsv import frame_as_tsv

        numbers = named(result.figures, figure, "figure").numbers(result, controls)
        return download.stream(frame_as_tsv(numbers, TSV_ROWS), f"{figure}.tsv")

    return await run_sync(read, limiter=request.app.state.figure_builders)


@router.get("/figures/{figure}", response_model=dict[str, Any])
async def get_figure(figure: str, result: Finished, controls: Controls, request: Request) -> Response:
    """Plotly's JSON, with `data` and `layout`. Controls go in the query."""

    def draw() -> Response:
        drawn = named(result.figures, figure, "figure").draw(result, controls)
        return Response(drawn.to_json(), media_type="application/json")

    return await run_sync(draw, limiter=request.app.state.figure_builders)


@router.get("/exports/{name}", **BYTES)
async def download_export(
    name: str, result: Finished, controls: Controls, lab: TheLab, request: Request, download: NewDownload
) -> Response:
    """One of the result's exports, with controls in the query, or `report.html`."""
    if name != REPORT:
        await run_sync(lambda: validated(named(result.exports, name, "export").control_model, controls))
    made = _folder_in(download.scratch())
    job = {"result": str(result.folder), "name": name, "controls": controls, "folder": str(made)}
    await errand(request, lab, made.parent, "export", **job)
    return send_file(made / name, name)


@router.get("/files/{name:path}", **BYTES)
def download_result_file(name: str, result: Finished) -> Response:
    """A track for the genome browser. Range requests work."""
    return send_file(result.file(name), name)


@router.get("/archive.zip", **BYTES)
async def download_archive(
    run: ReadableRun,
    result: Finished,
    caller: Caller,
    lab: TheLab,
    request: Request,
    download: NewDownload,
    readable_files: Annotated[bool, Query(alias="readable", description="Add TSVs, exports and the report.")] = True,
    inputs: Annotated[bool, Query(description="Add the input files that you can still read.")] = False,
) -> Response:
    """The result folder with its log and provenance, as an RO-Crate."""

    def input_files() -> dict[str, list[Source]]:
        with lab.transaction() as db:
            ids = {name: [one.source_id for one in found] for name, found in input_records(db, run.id).items()}
            files = {name: readable(db, caller, File, ids[name]).values() for name in ids}
        return {name: [source_of(lab, file) for file in found] for name, found in files.items()}

    sources = await run_sync(input_files) if inputs else {}
    folders, tables = [result.folder], []
    if readable_files:
        folders.append(made := _folder_in(download.scratch()))
        tables = await errand(request, lab, made.parent, "readable", result=str(result.folder), folder=str(made))
    blocks = crate(run, result, folders=folders, log=lab.folder.log(run.id), tables=tables, inputs=sources)
    return download.stream(blocks, f"{run.analysis}-{run.id}.zip")


def _folder_in(scratch: Path) -> Path:
    """Apart from the child's own working files."""
    (scratch / "made").mkdir()
    return scratch / "made"
