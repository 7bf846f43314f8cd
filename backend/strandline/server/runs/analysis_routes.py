"""The catalog, and for each analysis its example, its preview and its route for starting runs."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from anyio.to_thread import run_sync
from fastapi import APIRouter, Depends, Request
from pydantic import BeforeValidator, Field, create_model, field_validator
from pydantic_core import PydanticSerializationError, to_json

from strandline import catalog
from strandline.contract.declaration import Analysis, Citation, InputSlot
from strandline.contract.errors import InputError
from strandline.contract.parameters import Parameter, validated
from strandline.formats.archives import MAX_FILES
from strandline.results.preview import Preview
from strandline.server.access import Caller, Destination, TheLab
from strandline.server.files.routes import FileView
from strandline.server.files.storage import keep_example
from strandline.server.problems import RefusedError
from strandline.server.runs.models import Run
from strandline.server.runs.submit import find_inputs, for_child, submit
from strandline.server.runs.views import RunView, in_full
from strandline.server.schema import Body, Identifier, Label, View
from strandline.server.worker.errands import errand, scratch_folder

router = APIRouter(prefix="/analyses", tags=["analyses"])

Ids = Annotated[list[Identifier], Field(max_length=MAX_FILES)] | Identifier | None


class InputDescription(View):
    name: str
    title: str
    description: str
    required: bool
    advanced: bool
    many: bool
    formats: list[str]
    results_of: list[str]
    """The analyses whose runs can stand in for files."""


class AnalysisView(View):
    name: str
    title: str
    area: str
    version: int
    question: str
    description: str
    inputs: list[InputDescription]
    parameters: list[Parameter]
    then: list[str]
    leads: bool
    """This is its area's main analysis."""
    citations: list[Citation]
    has_preview: bool


class RunRequest(Body):
    inputs: dict[Identifier, Ids] = Field({}, description="For each input, file ids or one run's id.")
    parameters: dict[Identifier, Any] = Field({}, description="Those left out take their defaults.")
    name: Label | None = None

    @field_validator("parameters")
    @classmethod
    def _storable(cls, parameters: dict[str, Any]) -> dict[str, Any]:
        try:
            to_json(parameters)
        except (PydanticSerializationError, ValueError):
            raise ValueError("it holds broken Unicode or is nested too deeply") from None
        return parameters


class ExampleView(View):
    """Start a run with `inputs` and `parameters` as they are."""

    inputs: dict[str, list[str]]
    parameters: dict[str, Any]
    files: list[FileView]


def _analysis(analysis: str, _: Caller) -> Analysis:
    try:
        return catalog.find(analysis)
    except InputError as error:
        raise RefusedError(404, error.message, code=error.code, hint=error.hint) from None


Named = Annotated[Analysis, Depends(_analysis)]


@router.get("")
def list_analyses(_: Caller) -> list[AnalysisView]:
    return [get_analysis(declared) for declared in catalog.analyses()]


@router.get("/{analysis}")
def get_analysis(declared: Named) -> AnalysisView:
    return AnalysisView(
        name=declared.name,
        title=declared.title,
        area=declared.area,
        version=declared.version,
        question=declared.question,
        description=declared.description,
        inputs=[_described(slot) for slot in declared.inputs.values()],
        parameters=declared.parameters,
        then=list(declared.then),
        leads=declared.leads,
        citations=list(declared.cite),
        has_preview=declared.preview_at is not None,
    )


def _described(slot: InputSlot) -> InputDescription:
    return InputDescription(
        name=slot.name,
        title=slot.title,
        description=slot.description,
        required=slot.required,
        advanced=slot.advanced,
        many=slot.kind.many,
        formats=list(slot.kind.formats),
        results_of=list(slot.kind.results_of),
    )


@router.post("/{analysis}/example", status_code=201)
async def create_example(
    declared: Named, project: Destination, caller: Caller, lab: TheLab, request: Request
) -> ExampleView:
    """Simulate the example's files into a project."""

    def keep(names: list[str], folder: Path) -> list[FileView]:
        return [FileView.model_validate(keep_example(lab, caller, project, name, folder / name)) for name in names]

    with scratch_folder(lab) as scratch:
        folder = scratch / "example"
        made = await errand(request, lab, scratch, "example", analysis=declared.name, folder=str(folder))
        files = {slot: await run_sync(keep, names, folder) for slot, names in made["inputs"].items()}
    return ExampleView(
        inputs={slot: [file.id for file in kept] for slot, kept in files.items()},
        parameters=made["parameters"],
        files=[file for kept in files.values() for file in kept],
    )


@router.post("/{analysis}/preview")
async def preview_run(body: RunRequest, declared: Named, caller: Caller, lab: TheLab, request: Request) -> Preview:
    """How the inputs are understood. Empty while one that is needed is absent or unfinished."""

    def locate() -> dict[str, Any]:
        validated(declared.parameter_model, body.parameters, partial=True)
        with lab.transaction() as db:
            inputs = find_inputs(db, caller, declared, body.inputs, partial=True)
        runs = {slot: rows[0] for slot, rows in inputs.items() if isinstance(rows[0], Run)}
        for slot, run in runs.items():
            if run.state in ("failed", "cancelled"):
                message = f"The run {run.name!r} {'failed' if run.state == 'failed' else 'was cancelled'}."
                hint = "It has no result to go on from. Run it again, and give the new run here."
                raise InputError(message, code="input-run-failed", field=slot, hint=hint)
        return for_child(lab, inputs) if all(run.state == "succeeded" for run in runs.values()) else {}

    if not (located := await run_sync(locate)) or declared.preview_at is None:
        return Preview()
    with scratch_folder(lab) as scratch:
        job = {"analysis": declared.name, "inputs": located, "parameters": body.parameters}
        return Preview.model_validate(await errand(request, lab, scratch, "preview", **job))


@router.post("/{analysis}/runs", status_code=202)
def start_run(
    body: RunRequest, declared: Named, project: Destination, caller: Caller, lab: TheLab, request: Request
) -> RunView:
    """Start any analysis. Each also has a route of its own here, which documents its inputs and parameters."""
    with lab.transaction() as db:
        inputs = find_inputs(db, caller, declared, body.inputs, partial=False)
        run = submit(lab, db, caller, project, declared, inputs=inputs, parameters=body.parameters, name=body.name)
        view = in_full(db, caller, run)
    request.app.state.broker.wake()
    return view


def typed_routes() -> APIRouter:
    typed = APIRouter(prefix="/analyses", tags=["analyses"])
    for declared in catalog.analyses():
        typed.post(
            f"/{declared.name}/runs",
            status_code=202,
            name=f"start_{declared.function.__name__}",
            summary=declared.title,
            description=f"{declared.question}\n\n{declared.description}",
        )(_starter(declared))
    return typed


def _starter(declared: Analysis) -> Callable[..., RunView]:
    """The schema shows exact types; checking stays with `validated`, so that every surface words errors alike."""
    title = declared.name.title().replace("-", "")
    slots: dict[str, Any] = {
        name: (list[str] | str, Field(... if slot.required else [], description=slot.description))
        for name, slot in declared.inputs.items()
    }

    def shown_as(field: str, model: type) -> tuple[Any, Any]:
        unchanged = BeforeValidator(lambda value: value, json_schema_input_type=model)
        return Annotated[RunRequest.model_fields[field].annotation, unchanged], Field(default_factory=dict)

    model = create_model(
        f"{title}Request",
        __base__=RunRequest,
        inputs=shown_as("inputs", create_model(f"{title}Inputs", __base__=Body, **slots)),
        parameters=shown_as("parameters", declared.parameter_model),
    )

    def start(body: RunRequest, project: Destination, caller: Caller, lab: TheLab, request: Request) -> RunView:
        return start_run(body, declared, project, caller, lab, request)

    start.__annotations__["body"] = model
    return start
