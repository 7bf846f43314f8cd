"""The one result class."""

import json
import shutil
import tempfile
import weakref
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from strandline.contract.errors import InputError
from strandline.contract.parallel import side_by_side
from strandline.results.folder import ResultFolder
from strandline.results.manifest import FORMAT_VERSION, MANIFEST, GenomeView, Headline, Manifest
from strandline.results.saving import save

if TYPE_CHECKING:
    from strandline.results.tables import Table


class Result(ResultFolder):
    """Summary, tables, notices, figures and exports of one run. Tables are attributes: `result.phases`."""

    @classmethod
    def create(
        cls,
        *,
        summary: Sequence[Headline],
        tables: Sequence["Table"],
        methods: str,
        details: Mapping[str, Any] | None = None,
        files: Mapping[str, Callable[[Path], object]] | None = None,
        genome_view: GenomeView | None = None,
    ) -> "Result":
        """Write what an analysis found into a temporary folder that lasts as long as the result.

        Parameters
        ----------
        methods
            A paragraph for a paper's methods section, with this run's settings in it.
        details
            Small JSON values that figures, exports and later runs need.
        files
            For each name under `files/`, a function that writes it to the path it is given.
        """
        folder = Path(tempfile.mkdtemp(prefix="strandline-result-"))
        try:
            (folder / "tables").mkdir()
            jobs: list[Callable[[], Any]] = [
                partial(table.write, folder / "tables" / f"{table.name}.parquet") for table in tables
            ]
            for name, write in (files or {}).items():
                (folder / "files" / name).parent.mkdir(parents=True, exist_ok=True)
                jobs.append(partial(write, folder / "files" / name))
            written = side_by_side(jobs)
        except BaseException:
            shutil.rmtree(folder)
            raise
        manifest = Manifest(
            summary={headline.name: headline.value for headline in summary},
            headlines=list(summary),
            methods=methods,
            tables=written[: len(tables)],
            files=list(files or {}),
            details=json.loads(json.dumps(details or {})),
            genome_view=genome_view,
        )
        result = cls(folder, manifest)
        weakref.finalize(result, shutil.rmtree, folder, ignore_errors=True)
        return result

    @classmethod
    def open(cls, folder: Path) -> "Result":
        """Open a saved result, without figures and exports; `strandline.open_result` adds those."""
        try:
            stored = json.loads((folder / MANIFEST).read_bytes())
            newer = stored["format_version"] > FORMAT_VERSION
            manifest = None if newer else Manifest.model_validate(stored)
        except (OSError, ValueError, KeyError, TypeError):
            raise InputError(
                f"This is not a result folder: it has no readable {MANIFEST}.",
                code="not-a-result",
                source=folder.name,
                hint="Give the folder that an analysis wrote.",
            ) from None
        if manifest is None:
            raise InputError(
                "This result was made by a newer Strandline.",
                code="result-too-new",
                source=folder.name,
                hint="Upgrade Strandline to open it.",
            )
        return cls(folder, manifest)

    def save(self, folder: str | Path, *, readable: bool = False, exports: Sequence[str] = ()) -> Path:
        """Store the result in a new or empty folder, or in place of an earlier result.

        With `readable`, also write each table as TSV, the ordinary exports and `report.html`.
        `exports` names further exports to write.
        """
        return save(self, Path(folder), readable=readable, exports=exports)
