"""The sites that a threshold selects from the stored candidates, with their classes.

Tables, figures and exports all come from here, so they agree at any threshold and none needs a new run.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from strandline.analyses.tss.inputs import ClassOptions, SiteList
from strandline.analyses.tss.model import classes
from strandline.analyses.tss.model.axis import Axis
from strandline.analyses.tss.reading.site_lists import PLACE, ListedSites, read_sites
from strandline.contract.arrays import BoolArray, FloatArray, IntArray, TextArray
from strandline.contract.errors import InputError
from strandline.formats.fasta import reverse_complement, written_bases
from strandline.results.result import Result

GENOME_FILE = "genome.fa"
_EVIDENCE = ["condition", "starts", "control_starts", "step", "enrichment", "promoter", "replicates"]
_COMPLEMENT = np.frombuffer(reverse_complement(bytes(range(256)))[::-1], np.uint8)


def list_column(matrix: FloatArray, kind: type[np.floating[Any]] = np.float32) -> pa.Array:
    """One list for each row."""
    offsets = np.arange(len(matrix) + 1, dtype=np.int64) * matrix.shape[1]
    return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), matrix.astype(kind).ravel())


def place_columns(axis: Axis, at: IntArray) -> dict[str, Any]:
    replicon, position, reverse = axis.locate(at)
    names, strands = pa.array(axis.names, pa.string()), pa.array(["+", "-"])
    return {"replicon": names.take(replicon), "position": position, "strand": strands.take(reverse.astype(np.int8))}


def place_frame(axis: Axis, at: IntArray) -> pd.DataFrame:
    frame: pd.DataFrame = pa.table(place_columns(axis, at)).to_pandas(use_threads=False)
    return frame


def places_of(axis: Axis, sites: pd.DataFrame) -> IntArray:
    replicon = pd.Index(axis.names).get_indexer(pd.Index(sites["replicon"]))
    return axis.place(replicon, sites["position"].to_numpy(np.int64), (sites["strand"] == "-").to_numpy(bool))


@dataclass(frozen=True)
class Selection:
    """Sites in the order of the genome."""

    stored: pa.Table
    threshold: float
    axis: Axis
    conditions: list[str]
    genes: pd.DataFrame | None
    rules: ClassOptions
    nearest_wins: bool
    """See `classes.classify`."""

    @classmethod
    def of(cls, candidates: pa.Table, threshold: float, *context: Any) -> "Selection":
        called = candidates.filter(pc.invert(pc.less(candidates["score"], threshold)))
        return cls(called.sort_by("candidate"), threshold, *context)

    def __len__(self) -> int:
        return len(self.stored)

    @cached_property
    def sites(self) -> pd.DataFrame:
        flat = [field.name for field in self.stored.schema if not pa.types.is_nested(field.type)]
        frame: pd.DataFrame = self.stored.select(flat).to_pandas(use_threads=False)
        return frame

    @cached_property
    def at(self) -> IntArray:
        return places_of(self.axis, self.sites)

    def matrix(self, column: str, width: int | None = None) -> FloatArray:
        """A stored list column; by default one with a value for each condition."""
        values: FloatArray = pc.list_flatten(self.stored[column]).to_numpy()
        return values.reshape(len(self), width or len(self.conditions))

    @cached_property
    def detected(self) -> BoolArray:
        return self.matrix("scores") >= self.threshold

    @cached_property
    def links(self) -> pd.DataFrame:
        """See `classes.classify`."""
        assert self.genes is not None
        reach = {"max_utr": self.rules.max_utr, "antisense_reach": self.rules.antisense_reach}
        return classes.classify(self.sites, self.genes, nearest_wins=self.nearest_wins, **reach)

    @cached_property
    def has_utr(self) -> BoolArray:
        """For each of the `links`, whether the site leads a gene with a CDS."""
        assert self.genes is not None
        coding = np.append(self.genes["biotype"] == classes.CODING, False)[self.links["gene"]]
        return np.asarray(coding & (self.links["utr"] >= 0))

    @property
    def false_share(self) -> float:
        """The estimated share of the sites that are false; NaN if there is no estimate."""
        return float(self.sites["false_chance"].astype(float).mean()) if "false_chance" in self.sites else np.nan

    @cached_property
    def membership(self) -> BoolArray:
        """Shape (sites, classes)."""
        member = np.zeros((len(self), len(classes.CLASSES)), bool)
        member[self.links["site"], self.links["kind"]] = True
        return member

    @cached_property
    def class_table(self) -> pd.DataFrame:
        assert self.genes is not None
        links = self.links
        genes = self.genes.reindex(links["gene"]).reset_index(drop=True)
        table = self.sites[PLACE].iloc[links["site"]].reset_index(drop=True)
        distance = links["utr"].astype("Int64").where(links["utr"] >= 0)
        columns: dict[str, Any] = {
            "class": np.array(classes.CLASSES, object)[links["kind"]],
            "gene": genes["gene"],
            "utr_length": distance.where(self.has_utr),
            "leaderless": ((distance <= classes.LEADERLESS) & self.has_utr).mask(distance.isna()),
            "height": self.sites["height"].to_numpy()[links["site"]],
            "strongest_in": self._strongest_in(),
            "symbol": genes["symbol"],
            "product": genes["product"],
            "biotype": genes["biotype"],
            "pseudogene": genes["pseudogene"].astype("boolean"),
            "distance": distance,
        }
        return table.assign(**columns)

    def _strongest_in(self) -> TextArray:
        """A gene's primary site is chosen over all conditions, so in one of them another site may lead."""
        leading = np.flatnonzero(self.links["kind"] <= classes.SECONDARY)
        site, gene, tie = (self.links[name].to_numpy()[leading] for name in ("site", "gene", "tie"))
        leads = np.zeros((len(self.links), len(self.conditions)), bool)
        heights = self.matrix("heights")
        for condition in range(len(self.conditions)):
            on = np.flatnonzero(self.detected[site, condition])
            best = classes.strongest(gene[on], heights[site[on], condition], tie[on])
            leads[leading[on[best]], condition] = True
        return _with_commas(chosen_names(leads, self.conditions))

    def per_site(self, column: str, *, distinct: bool = False) -> pa.Array:
        """A list of each site's values in a column of the class table, in the order of its classes."""
        rows = pd.DataFrame({"site": self.links["site"], "value": self.class_table[column]}).dropna()
        rows = rows.drop_duplicates() if distinct else rows
        return _lists(rows["site"].to_numpy(), pa.array(rows["value"].to_numpy(object), pa.string()), len(self))

    @cached_property
    def site_table(self) -> pd.DataFrame:
        has_evidence = "starts" in self.sites
        table = self.sites[
            [*PLACE, *(name for name in ("score", "false_chance") if has_evidence and name in self.sites), "height"]
        ]
        if self.genes is not None:
            table = table.assign(
                classes=_with_commas(self.per_site("class", distinct=True)),
                genes=_with_commas(self.per_site("gene", distinct=True)),
                utr_length=self.class_table["utr_length"].groupby(self.links["site"]).first(),
            )
        columns: dict[str, Any] = {name: self.sites[name] for name in _EVIDENCE if has_evidence}
        measure, values = ("starts_per_million",) * 2 if has_evidence else ("height", "heights")
        if has_evidence or len(self.conditions) > 1:
            for name, detected, value in zip(self.conditions, self.detected.T, self.matrix(values).T, strict=True):
                columns |= {f"detected_{name}": detected, f"{measure}_{name}": value}
        return pd.concat([table, pd.DataFrame(columns, index=table.index)], axis=1)

    def as_list(self) -> ListedSites:
        if not len(self):
            raise InputError(
                "The earlier result has no sites.", code="empty-file", hint="Run it with a lower threshold."
            )
        sites = self.sites.filter([*PLACE, "listed_primary"]).assign(line=0)
        return ListedSites("the earlier result", sites, self.conditions, self.matrix("heights"), self.detected)


def chosen_names(chosen: BoolArray, names: list[str]) -> pa.Array:
    """For each row, a list of the names of its true columns."""
    row, column = np.nonzero(chosen)
    return _lists(row, pa.array(names, pa.string()).take(column), len(chosen))


def _lists(rows: IntArray, values: pa.Array, count: int) -> pa.Array:
    """`count` lists, from values and the ascending row of each."""
    return pa.ListArray.from_arrays(np.searchsorted(rows, np.arange(count + 1)).astype(np.int32), values)


def _with_commas(lists: pa.Array) -> TextArray:
    """None for an empty list."""
    texts = pc.binary_join(lists, ", ")
    joined: TextArray = pc.if_else(pc.equal(texts, ""), None, texts).to_numpy(zero_copy_only=False)
    return joined


def axis_of(result: Result) -> Axis:
    replicons = result.table("replicons")
    return Axis(replicons["replicon"].tolist(), replicons["length"].to_numpy(np.int64))


def select(result: Result, threshold: float | None) -> Selection:
    """The sites of a stored result at a threshold; by default at the run's own."""
    details = result.details
    threshold = details["threshold"] if threshold is None else threshold
    blocks = []
    # The candidates are stored best first, so most are never read.
    for block in result.batches("candidates", rows=20_000):
        blocks.append(block)
        if block["score"][-1].as_py() < threshold:
            break
    candidates = pa.Table.from_batches(blocks) if blocks else result.arrow("candidates")
    rules, nearest_wins = ClassOptions(**details["rules"]), details.get("nearest_wins", False)
    return Selection.of(
        candidates, threshold, axis_of(result), details["conditions"], genes_of(result), rules, nearest_wins
    )


def genes_of(result: Result) -> pd.DataFrame | None:
    """Results of release 0.2.0 took every gene alike."""
    if "genes" not in result.tables:
        return None
    genes = result.table("genes")
    alike: dict[str, Any] = {"biotype": classes.CODING, "pseudogene": False, "leader": 0, "turn": 0}
    return genes.assign(**{name: value for name, value in alike.items() if name not in genes})


def listed_sites(given: SiteList) -> ListedSites:
    if given.result is not None:
        return select(given.result, None).as_list()
    return read_sites(given.file if given.files else given.loaded)


def lengths_of(axis: Axis) -> Mapping[str, int]:
    return dict(zip(axis.names, axis.lengths.tolist(), strict=True))


def bases_around(result: Result, axis: Axis, at: IntArray, offsets: IntArray) -> IntArray:
    """Letters at offsets from each site along its own strand, shape (sites, offsets). Replicons are circles."""
    replicon, position, reverse = axis.locate(at[:, None])
    places = (position - 1 + np.where(reverse, -offsets, offsets)) % axis.lengths[replicon]
    letters = written_bases(result.file(GENOME_FILE), lengths_of(axis), replicon, places)
    return np.where(reverse, _COMPLEMENT[letters], letters)
