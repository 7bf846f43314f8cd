"""Sites in the formats that other programs read. Each follows the threshold."""

from pathlib import Path

import numpy as np

from strandline.analyses.tss.model.axis import Axis
from strandline.analyses.tss.reading.site_lists import PLACE
from strandline.analyses.tss.sites.controls import Threshold, has_genome
from strandline.analyses.tss.sites.features import escaped_values, write_site_features
from strandline.analyses.tss.sites.master_table import master_table
from strandline.analyses.tss.sites.selection import Selection, bases_around, chosen_names, lengths_of, select
from strandline.contract.arrays import IntArray
from strandline.formats.bed import write_bed
from strandline.formats.fasta import write_fasta
from strandline.results.result import Result
from strandline.results.tsv import blocks_as_tsv
from strandline.results.views import export

_PROMOTER = np.arange(-50, 1)


def _names(chosen: Selection) -> list[str]:
    return [f"TSS_{number}" for number in range(1, len(chosen) + 1)]


def promoter_sequences(result: Result, axis: Axis, at: IntArray) -> list[bytes]:
    letters = np.ascontiguousarray(bases_around(result, axis, at, _PROMOTER))
    sequences: list[bytes] = letters.view(f"S{len(_PROMOTER)}").ravel().tolist()
    return sequences


@export("sites.gff3", "Sites as GFF3")
def gff3(result: Result, path: Path, *, threshold: Threshold = None) -> None:
    """One TSS feature for each site, with its score, height, conditions, classes and genes."""
    chosen = select(result, threshold)
    attributes = {
        "height": ["" if np.isnan(height) else f"{height:.7g}" for height in chosen.sites["height"].tolist()],
        "conditions": escaped_values(chosen_names(chosen.detected, chosen.conditions)),
    }
    if chosen.genes is not None:
        attributes["class"] = escaped_values(chosen.per_site("class"))
        attributes["associated_gene"] = escaped_values(chosen.per_site("gene"))
        attributes["utr_length"] = chosen.site_table["utr_length"].astype("string").fillna("").tolist()
    sites = chosen.sites if "starts" in chosen.sites else chosen.sites.assign(score=np.nan)
    write_site_features(path, sites, attributes, lengths_of(chosen.axis) if has_genome(result) else {})


@export("sites.bed", "Sites as BED")
def bed(result: Result, path: Path, *, threshold: Threshold = None) -> None:
    """BED6. To fit the format's range of 0 to 1,000, the score is 50 × log2(1 + height)."""
    chosen = select(result, threshold)
    sites = chosen.sites
    score = np.rint(50 * np.log2(1 + sites["height"].fillna(0).clip(lower=0).to_numpy())).clip(max=1000).astype(int)
    columns = {"start": sites["position"] - 1, "end": sites["position"], "name": _names(chosen), "score": score}
    write_bed(path, sites[["replicon"]].assign(**columns, strand=sites["strand"]))


@export("promoters.fasta", "Promoter sequences", when=has_genome)
def promoters(result: Result, path: Path, *, threshold: Threshold = None) -> None:
    """The 50 bases before each site and the site itself, on its own strand: ready for motif finders."""
    chosen = select(result, threshold)
    places = zip(_names(chosen), *(chosen.sites[column].tolist() for column in PLACE), strict=True)
    names = [f"{name} {replicon}:{position}:{strand}" for name, replicon, position, strand in places]
    write_fasta(path, dict(zip(names, promoter_sequences(result, chosen.axis, chosen.at), strict=True)))


@export("MasterTable.tsv", "TSSpredator MasterTable")
def master(result: Result, path: Path, *, threshold: Threshold = None) -> None:
    """TSSpredator's 34 columns, with a row for each site, class and condition."""
    chosen = select(result, threshold)
    sequences = ["NA"] * len(chosen)
    if has_genome(result):
        sequences = list(map(bytes.decode, promoter_sequences(result, chosen.axis, chosen.at)))
    details = result.details
    table = master_table(chosen, sequences, details.get("replicates", []), details.get("least_ratio", 0))
    with path.open("wb") as out:
        out.writelines(blocks_as_tsv(table.column_names, table.to_batches(20_000)))
