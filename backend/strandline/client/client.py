"""Upload, run, wait and download."""

import os
import re
import shutil
import tempfile
import time
import weakref
import zipfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from strandline import catalog
from strandline.client.connection import Connection, ServerError, error_of
from strandline.client.uploading import upload
from strandline.contract.declaration import Analysis
from strandline.contract.errors import InputError, clipped, listing, writing_to
from strandline.contract.inputs import Input, Source
from strandline.contract.parameters import validated
from strandline.contract.progress import report_progress
from strandline.results.result import Result
from strandline.running.handles import gather, open_result
from strandline.running.provenance import result_digest

_ID = re.compile(r"(file|run)-[0-9a-f]{16}")


class Client:
    """A signed-in connection to a server.

    Parameters
    ----------
    token
        An API token; by default the variable STRANDLINE_TOKEN.
    project
        The name or id of the project for uploads and runs; by default your personal one.
    """

    def __init__(self, url: str, token: str | None = None, *, project: str | None = None) -> None:
        if not (token := (token or os.environ.get("STRANDLINE_TOKEN", "")).strip()):
            hint = "Make one on your account page, and put it in the variable STRANDLINE_TOKEN."
            raise InputError("A server needs an API token.", code="missing-token", hint=hint)
        self._connection = Connection(url, token)
        self._wanted_project = project

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.http.close()

    @cached_property
    def project(self) -> str:
        """The id of the project."""
        if self._wanted_project is None:
            return str(self._connection.get("/account")["project"])
        projects = self._connection.get("/projects")
        fitting = [one["id"] for one in projects if self._wanted_project in (one["id"], one["name"])]
        if len(fitting) != 1:
            known = listing((f"{one['name']} ({one['id']})" for one in projects), 20)
            message = f"You have {len(fitting) or 'no'} projects named {clipped(self._wanted_project)!r}."
            raise InputError(message, code="unknown-project", hint=f"Yours are {known}.")
        return str(fitting[0])

    def run(
        self,
        analysis: str,
        inputs: Mapping[str, Any] | None = None,
        parameters: Mapping[str, Any] | None = None,
        *,
        name: str | None = None,
    ) -> Result:
        """Submit, wait and download. An interrupt cancels the run."""
        run_id = self.submit(analysis, inputs, parameters, name=name)
        try:
            self.wait(run_id)
        except KeyboardInterrupt:
            with suppress(ServerError):
                self.cancel(run_id)
            raise
        return self.result(run_id)

    def submit(
        self,
        analysis: str,
        inputs: Mapping[str, Any] | None = None,
        parameters: Mapping[str, Any] | None = None,
        *,
        name: str | None = None,
    ) -> str:
        """Upload the inputs and start a run; returns its id.

        An input is paths, folders or globs, ids of files or of a run on the server, or a result that came from it.
        """
        declared = catalog.find(analysis)
        checked = validated(declared.parameter_model, parameters or {})
        found = {slot: _find(declared, slot, given) for slot, given in (inputs or {}).items() if given is not None}
        body = {
            "inputs": {slot: [*ids, *self._put_on_server(slot, local)] for slot, (ids, local) in found.items()},
            # Checked values are plain ones, where the caller's may be numpy's.
            "parameters": {key: checked[key.replace("-", "_")] for key in parameters or {}},
            "name": name,
        }
        started = self._connection.send(
            "POST", f"/analyses/{analysis}/runs", params={"project": self.project}, json=body
        )
        return str(started.json()["id"])

    def upload(self, path: str | os.PathLike[str], name: str | None = None) -> str:
        """Upload one file, unless the project or the library has it under that name; returns its id."""
        return self._upload([Source(name or Path(path).name, Path(path))], "Uploading")[0]

    def status(self, run_id: str) -> dict[str, Any]:
        return dict(self._connection.get(f"/runs/{run_id}"))

    def cancel(self, run_id: str) -> None:
        self._connection.send("POST", f"/runs/{run_id}/cancel")

    def wait(self, run_id: str) -> dict[str, Any]:
        """The run's status once it has succeeded. Raises what it failed with."""
        pause = 0.1
        while (run := self._connection.get(f"/runs/{run_id}", inputs=False))["state"] != "succeeded":
            if run["state"] == "failed":
                raise error_of(run["error"])
            if run["state"] == "cancelled":
                raise ServerError(f"The run {run_id} was cancelled.")
            waiting = f"Number {run['queue_position']} in the queue" if run["queue_position"] else "Waiting"
            report_progress(run["stage"] or waiting, run["progress"])
            time.sleep(pause := min(1.2 * pause, 2))
        return self.status(run_id)

    def archive(
        self, run_id: str, path: str | os.PathLike[str], *, readable: bool = True, inputs: bool = False
    ) -> Path:
        """Save a run as an RO-Crate zip file. `readable` adds TSVs, exports and the report."""

        def fetch() -> None:
            with partial_file.open("wb") as out:
                query = {"readable": readable, "inputs": inputs}
                self._connection.send("GET", f"/runs/{run_id}/archive.zip", params=query, into=out.write)

        report_progress("Downloading the result")
        with writing_to(Path(path).parent), tempfile.TemporaryDirectory(dir=Path(path).parent) as scratch:
            partial_file = Path(scratch, "archive.zip")
            self._connection.patiently(fetch)
            return partial_file.replace(path)

    def result(self, run_id: str) -> Result:
        """Download a result into a temporary folder that lasts as long as the object."""
        folder = Path(tempfile.mkdtemp(prefix="strandline-result-"))
        try:
            with zipfile.ZipFile(self.archive(run_id, folder / "archive.zip", readable=False)) as archive:
                archive.extractall(folder)
            (folder / "archive.zip").unlink()
            result = open_result(folder)
        except BaseException:
            shutil.rmtree(folder)
            raise
        weakref.finalize(result, shutil.rmtree, folder, ignore_errors=True)
        return result

    def _put_on_server(self, slot: str, handle: Input | None) -> list[str]:
        if handle is None:
            return []
        if handle.loaded is not None:
            message = f"The input {slot} is an object in memory, which cannot go to a server."
            raise InputError(message, code="wrong-input-type", field=slot, hint="Save it to a file first.")
        if handle.result is None:
            return self._upload(handle.files, f"Uploading {slot}")
        if not (runs := self._connection.get("/runs", sha256=result_digest(handle.result))["items"]):
            hint = "Run that analysis on the server too, or give one of its exported files."
            message = f"The result given as {slot} is not on this server."
            raise InputError(message, code="result-not-on-server", field=slot, hint=hint)
        return [runs[0]["id"]]

    def _upload(self, files: Sequence[Source], stage: str) -> list[str]:
        ids, done, total = [], 0, sum(file.path.stat().st_size for file in files)

        def report(arrived: int) -> None:
            report_progress(stage, done + arrived, total)

        for file in files:
            report(0)
            ids.append(upload(self._connection, file, self.project, report))
            done += file.path.stat().st_size
        return ids


def _find(analysis: Analysis, slot: str, given: Any) -> tuple[list[str], Input | None]:
    """An input's ids, and the rest of it as found on this machine."""
    if not isinstance(given, list | tuple) and not _is_id(given):
        ids, rest = [], given
    else:
        items = [given] if isinstance(given, str) else given
        ids, rest = list(filter(_is_id, items)), [item for item in items if not _is_id(item)]
    handle = next(iter(gather(analysis, {slot: rest}, partial=True).values()), None)
    return ids, handle


def _is_id(item: object) -> bool:
    return isinstance(item, str) and bool(_ID.fullmatch(item)) and not Path(item).exists()
