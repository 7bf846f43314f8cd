"""One row for each gene of a bacterial annotation."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from strandline.analyses.tss.model.axis import Axis
from strandline.analyses.tss.model.classes import CODING
from strandline.analyses.tss.reading.replicon_names import RepliconNames
from strandline.contract.arrays import IntArray
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.coverage import check_size
from strandline.formats.genbank import genbank_features, is_genbank
from strandline.formats.gff import read_features
from strandline.genome.positions import pack

_COLUMNS = ["replicon", "start", "end", "strand", "gene", "symbol", "product", "biotype", "pseudogene", "leader"]
_GENES = ["gene", "ncrna_gene", "pseudogene"]
_BIOTYPES = {"cds": CODING} | {
    name.lower(): name for name in (CODING, "tRNA", "rRNA", "ncRNA", "tmRNA", "RNase_P_RNA", "SRP_RNA", "misc_RNA")
}
"""By the type of a gene's product, or by its biotype."""
_NAMES = ["locus_tag", "ID", "gene_id", "Name", "gene"]
_KEYS = [
    *_NAMES,
    "gene_name",
    "product",
    "pseudo",
    "pseudogene",
    "gene_biotype",
    "biotype",
    "ncRNA_class",
    "Is_circular",
]
_PIECES_APART = 1000


@dataclass(frozen=True)
class Annotated:
    source: str
    genes: pd.DataFrame
    """replicon, start, end, strand, gene, symbol, product, biotype, pseudogene, and the `leader` before its CDS."""
    regions: pd.DataFrame
    """The `length` of each replicon that the file describes, and whether it is `circular`."""


def read_genes(source: Source) -> Annotated:
    """From gene features, and from the CDS and RNA features that lie in none."""
    read = genbank_features if is_genbank(source) else read_features
    features = read(source, types=[*_GENES, *_BIOTYPES, "region"], keys=_KEYS).rename(columns={"sequence": "replicon"})
    features["type"] = features["type"].str.lower()
    whole = features[(features["type"] == "region") & (features["start"] == 1)]
    regions = whole.assign(length=whole["end"], circular=whole["Is_circular"].str.lower() == "true")
    features = features[(features["type"] != "region") & (features["strand"] != ".")]
    if features.empty:
        raise InputError(
            "The annotation has no gene, CDS, tRNA, rRNA or ncRNA features with a strand.",
            code="no-genes",
            source=source.name,
            hint="Give the genome's GenBank file, or its GFF3 or GTF as NCBI, Prokka or Bakta write it.",
        )
    features = _described(features.sort_values(["replicon", "strand", "start", "line"]))
    is_gene = features["type"].isin(_GENES)
    genes, products = features[is_gene].reset_index(drop=True), features[~is_gene]
    owner = _owners(genes, products)
    # GenBank's catch-all type also marks leaders and riboswitches, which are no genes by themselves.
    lone = products[(owner < 0) & (products["type"] != "misc_rna").to_numpy()].assign(leader=0)
    genes = _joined(pd.concat([_with_products(genes, products[owner >= 0].set_axis(owner[owner >= 0])), lone]))
    return Annotated(source.name, genes[_COLUMNS], regions.groupby("replicon")[["length", "circular"]].max())


def _described(features: pd.DataFrame) -> pd.DataFrame:
    place = features["replicon"] + ":" + features["start"].astype(str)
    stated = pd.Series(_first_given(features[["ncRNA_class", "gene_biotype", "biotype"]]), features.index, dtype=str)
    biotype = (
        stated.str.lower().where(lambda given: given.isin(_BIOTYPES), features["type"]).map(_BIOTYPES).astype(object)
    )
    biotype = biotype.mask(
        features["product"].str.contains("(?i)RNase.?P.*RNA|ribonuclease P RNA") & (biotype == "ncRNA"), "RNase_P_RNA"
    )
    pseudogene = (
        (features["type"] == "pseudogene")
        | (features["pseudo"].str.lower() == "true")
        | ~features["pseudogene"].str.lower().isin(["", "false"])
        | stated.str.contains("pseudo")
    )
    return features.assign(
        gene=_first_given(features[_NAMES].assign(place=place)),
        symbol=_first_given(features[["gene", "gene_name"]]),
        biotype=np.where(biotype.isna(), stated.where(~pseudogene, ""), biotype),
        pseudogene=pseudogene,
    )


def _with_products(genes: pd.DataFrame, products: pd.DataFrame) -> pd.DataFrame:
    """`products` are indexed by the row of their gene."""
    coding = products[products["type"] == "cds"].groupby(level=0)
    first = products.sort_values("type", kind="stable").groupby(level=0).first().reindex(genes.index)
    reverse = genes["strand"] == "-"
    leader = (coding["start"].min() - genes["start"]).mask(reverse, genes["end"] - coding["end"].max())
    # A file that gives few products does not mean that its other genes have none.
    unstated = CODING if 2 * products.index.nunique() <= len(genes) else "unknown"
    own = genes["biotype"].mask(leader.notna(), CODING)
    return genes.assign(
        product=_first_given(genes[["product"]].assign(child=first["product"])),
        biotype=_first_given(pd.DataFrame({"own": own, "child": first["biotype"], "unstated": unstated})),
        pseudogene=genes["pseudogene"] | genes.index.isin(products.index[products["pseudogene"]]),
        leader=leader.fillna(0).clip(lower=0).astype(np.int64),
    )


def _first_given(columns: pd.DataFrame) -> np.ndarray:
    values = columns.fillna("").to_numpy(object)
    return np.take_along_axis(values, np.argmax(values != "", axis=1)[:, None], axis=1)[:, 0]


def _owners(genes: pd.DataFrame, products: pd.DataFrame) -> np.ndarray:
    """For each product, the row of a gene that holds it on the same strand, or -1. Both are sorted alike.

    Of several, that is the one with the product's locus tag, or else the last to begin.
    """
    if genes.empty:
        return np.full(len(products), -1)
    strands = pd.MultiIndex.from_frame(pd.concat([genes, products])[["replicon", "strand"]])
    lane, product_lane = np.split(pack(strands.factorize()[0], 0), [len(genes)])
    ends = lane + genes["end"].to_numpy()
    reach = np.maximum.accumulate(ends)
    row = np.searchsorted(lane + genes["start"].to_numpy(), product_lane + products["start"].to_numpy(), "right") - 1
    wanted = product_lane + products["end"].to_numpy()
    owner = np.where(ends[row] >= wanted, row, np.searchsorted(reach, reach[row]))
    owner = np.where((row >= 0) & (reach[row] >= wanted), owner, -1)
    tagged = genes["locus_tag"][genes["locus_tag"] != ""].drop_duplicates(keep=False)
    named = products["locus_tag"].map(pd.Series(tagged.index, tagged.to_numpy())).fillna(-1).to_numpy(np.int64)
    return np.where((named >= 0) & (lane[named] == product_lane), named, owner)


def _joined(genes: pd.DataFrame) -> pd.DataFrame:
    """A gene that is written as several lines, as one with a frameshift is, becomes one."""
    same = ["replicon", "strand", "gene"]
    genes = genes.sort_values([*same, "start"])
    previous = genes.shift()
    continues = (genes[same] == previous[same]).all(axis=1) & (genes["start"] <= previous["end"] + _PIECES_APART)
    whole = genes[~continues.to_numpy(bool)].copy()
    whole["end"] = genes["end"].groupby(np.cumsum(~continues.to_numpy(bool))).max().to_numpy()
    return whole.sort_values("line", ignore_index=True)


def on_replicons(annotated: Annotated, names: RepliconNames, lengths: Mapping[str, int]) -> pd.DataFrame:
    """The genes of the known replicons, under the known names. `lengths` has those that are certain.

    The genes gain `turn`: the length of their replicon if it is a circle, and otherwise 0.
    """
    source, genes = annotated.source, annotated.genes
    known = names.match([*genes["replicon"].unique(), *annotated.regions.index], source)
    matched = genes["replicon"].map(known)
    if len(absent := genes["replicon"][matched.isna()]):
        message = (
            f"{source}: left out {counted(len(absent), 'gene')} of {listing(absent.unique())}, not in {names.owner}."
        )
        notify("other-replicons", message, count=len(absent))
    genes = genes.assign(replicon=matched.astype(object))[matched.notna()].reset_index(drop=True)
    regions = annotated.regions[annotated.regions.index.isin(known)].rename(index=known)
    length = genes["replicon"].map({**regions["length"], **lengths}).fillna(0).astype(np.int64)
    # A gene that crosses the origin ends past its replicon's length.
    crossing = genes["replicon"][(genes["start"] <= length) & (genes["end"] > length)]
    circular = genes["replicon"].isin([*regions.index[regions["circular"]], *crossing])
    return genes.assign(turn=length.where(circular, 0))


def with_circles(axis: Axis, genes: pd.DataFrame) -> Axis:
    """Without a genome a replicon ends with its last read, but a circle must have its whole length."""
    turn = genes.groupby("replicon")["turn"].max().reindex(axis.names, fill_value=0).to_numpy(np.int64)
    lengths = np.maximum(axis.lengths, turn)
    check_size(None, lengths)
    return Axis(axis.names, lengths, frozenset(np.array(axis.names, object)[turn == lengths]))


def first_bases(axis: Axis, genes: pd.DataFrame) -> IntArray:
    """The place at which each gene begins."""
    replicon = pd.Index(axis.names).get_indexer(pd.Index(genes["replicon"]))
    reverse = (genes["strand"] == "-").to_numpy(bool)
    return axis.place(
        replicon, np.where(reverse, genes["end"], genes["start"]).clip(1, axis.lengths[replicon]), reverse
    )
