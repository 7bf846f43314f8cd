"""A result is always a folder, so every surface reads it the same way."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from strandline.contract.declaration import Analysis
from strandline.contract.errors import InputError, clipped, listing
from strandline.contract.notices import Notice
from strandline.results.manifest import Manifest, Scalar, TableEntry
from strandline.results.views import Export, Figure

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects as go
    import pyarrow as pa

Named = TypeVar("Named")


class NotInResultError(InputError):
    """The result has no table, figure, export or file of that name."""


class ResultFolder:
    """All that can be read of a result. `Result` adds the ways to make, open and save one."""

    def __init__(self, folder: Path, manifest: Manifest, declaration: Analysis | None = None) -> None:
        self.folder = folder
        self.manifest = manifest
        self.declaration = declaration

    @property
    def analysis(self) -> str:
        return self.manifest.analysis

    @property
    def summary(self) -> dict[str, Scalar]:
        return self.manifest.summary

    @property
    def notices(self) -> list[Notice]:
        return self.manifest.notices

    @property
    def parameters(self) -> dict[str, Any]:
        return self.manifest.parameters

    @property
    def details(self) -> dict[str, Any]:
        return self.manifest.details

    @property
    def tables(self) -> dict[str, TableEntry]:
        return {entry.name: entry for entry in self.manifest.tables}

    def table_path(self, name: str) -> Path:
        return self.folder / "tables" / f"{named(self.tables, name, 'table').name}.parquet"

    def file(self, name: str) -> Path:
        """A file under `files/`."""
        return self.folder / "files" / named({known: known for known in self.manifest.files}, name, "file")

    def arrow(
        self, name: str, columns: Sequence[str] | None = None, where: Mapping[str, Any] | None = None
    ) -> "pa.Table":
        """Like `table`, as an Arrow table."""
        import pyarrow.parquet as pq

        path, wanted = self.table_path(name), None if columns is None else list(columns)
        if not where:
            return pq.ParquetFile(path).read(wanted, use_threads=False)
        if any(isinstance(value, list) and not value for value in where.values()):
            empty = pq.read_schema(path).empty_table()
            return empty.select(wanted or empty.column_names)
        filters = [(key, "in" if isinstance(value, list) else "==", value) for key, value in where.items()]
        return pq.read_table(path, columns=wanted, filters=filters, partitioning=None, use_threads=False)

    def table(
        self, name: str, columns: Sequence[str] | None = None, where: Mapping[str, Any] | None = None
    ) -> "pd.DataFrame":
        """A table, or some columns of the rows whose values equal (or are in the list of) `where`."""
        frame: pd.DataFrame = self.arrow(name, columns, where).to_pandas(use_threads=False)
        return frame

    def batches(
        self, name: str, columns: Sequence[str] | None = None, rows: int = 65_536
    ) -> Iterator["pa.RecordBatch"]:
        """A large table, a slice at a time."""
        import pyarrow.parquet as pq

        with pq.ParquetFile(self.table_path(name)) as stored:
            yield from stored.iter_batches(rows, columns=columns, use_threads=False)

    @property
    def figures(self) -> dict[str, Figure]:
        declared = self.declaration.figures if self.declaration else {}
        return {name: figure for name, figure in declared.items() if figure.when(self)}

    def figure(self, name: str, **controls: Any) -> "go.Figure":
        """Draw a Plotly figure; `result.figures` lists them with their controls."""
        return named(self.figures, name, "figure").draw(self, controls)

    def figure_numbers(self, name: str, **controls: Any) -> "pd.DataFrame":
        """The numbers that a figure shows."""
        return named(self.figures, name, "figure").numbers(self, controls)

    @property
    def exports(self) -> dict[str, Export]:
        declared = self.declaration.exports if self.declaration else {}
        return {name: export for name, export in declared.items() if export.when(self)}

    def export(self, name: str, path: str | Path | None = None, **controls: Any) -> Path:
        """Write one of `result.exports`, by default under its own name in the working folder."""
        target = Path(path or name)
        named(self.exports, name, "export").write(self, target, controls)
        return target

    def __getattr__(self, name: str) -> "pd.DataFrame":
        if name != "manifest" and name in self.tables:
            return self.table(name)
        raise AttributeError(f"This result has no attribute or table {name!r}.")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def __repr__(self) -> str:
        lines = [self.manifest.title]
        lines += [f"  {headline.label}: {headline.text}" for headline in self.manifest.headlines]
        lines += [f"  {notice.level}: {notice.message}" for notice in self.notices]
        lines.append(f"  tables: {', '.join(name for name, t in self.tables.items() if not t.detail)}")
        return "\n".join(lines)


def named(known: Mapping[str, Named], name: str, kind: str) -> Named:
    if name not in known:
        raise NotInResultError(
            f"This result has no {kind} {clipped(name)!r}.",
            code=f"unknown-{kind}",
            hint=f"It has {listing(known, 30) or 'none'}.",
        )
    return known[name]
