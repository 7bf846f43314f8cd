"""One row for each gene of a bacterial annotation."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from strandline.analyses.tss.reading.replicon_names import RepliconNames
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.notices import notify
from strandline.genome.positions import pack
from strandline.inputs.annotation import Annotation

COLUMNS = ["replicon", "start", "end", "strand", "gene", "symbol", "product"]
_GENES = ["gene", "ncrna_gene", "pseudogene"]
_PRODUCTS = ["cds", "trna", "rrna", "ncrna", "tmrna"]
_NAMES = ["locus_tag", "ID", "gene_id", "Name", "gene"]
_PIECES_APART = 1000


def read_genes(annotation: Annotation) -> pd.DataFrame:
    """`COLUMNS`, from gene features and from the CDS and RNA features that lie in none. Pseudogenes are left out.

    A further column, `replicon_length`, is NaN unless the file has a region feature for the whole replicon.
    """
    keys = [*_NAMES, "gene_name", "product", "pseudo", "gene_biotype"]
    features = annotation.features(types=[*_GENES, *_PRODUCTS, "region"], keys=keys).rename(
        columns={"sequence": "replicon"}
    )
    regions = features["type"].str.lower() == "region"
    lengths = features[regions & (features["start"] == 1)].groupby("replicon")["end"].max()
    features = features[~regions]
    features = features[features["strand"] != "."].sort_values(["replicon", "strand", "start", "line"])
    kind = features["type"].str.lower()
    place = features["replicon"] + ":" + features["start"].astype(str)
    features = features.assign(
        gene=_first_given(features[_NAMES].assign(place=place)),
        symbol=_first_given(features[["gene", "gene_name"]]),
        pseudo=(kind == "pseudogene")
        | (features["pseudo"] == "true")
        | features["gene_biotype"].str.contains("pseudo"),
    )
    genes, products = features[kind.isin(_GENES)].copy(), features[~kind.isin(_GENES)]
    owner = _owners(genes, products)
    described = products["product"][owner >= 0].groupby(owner[owner >= 0]).first()
    genes["product"] = _first_given(genes[["product"]].assign(child=described.reindex(range(len(genes))).to_numpy()))
    genes = _joined(pd.concat([genes, products[owner < 0]]))
    if pseudogenes := int(genes["pseudo"].sum()):
        notify("pseudogenes", f"Left out {counted(pseudogenes, 'pseudogene')}.", count=pseudogenes)
    if genes["pseudo"].all():
        raise InputError(
            "The annotation has no gene, CDS, tRNA, rRNA or ncRNA features with a strand.",
            code="no-genes",
            source=annotation.file.name,
            hint="Give the genome's GFF3 or GTF, as NCBI, Prokka or Bakta write it.",
        )
    genes = genes.loc[~genes["pseudo"], COLUMNS].reset_index(drop=True)
    return genes.assign(replicon_length=genes["replicon"].map(lengths).astype(float))


def _first_given(columns: pd.DataFrame) -> np.ndarray:
    values = columns.fillna("").to_numpy(object)
    return np.take_along_axis(values, np.argmax(values != "", axis=1)[:, None], axis=1)[:, 0]


def _owners(genes: pd.DataFrame, products: pd.DataFrame) -> np.ndarray:
    """For each product, the row of a gene that holds it on the same strand, or -1. Both are sorted alike."""
    if genes.empty:
        return np.full(len(products), -1)
    strands = pd.MultiIndex.from_frame(pd.concat([genes, products])[["replicon", "strand"]])
    lane, product_lane = np.split(pack(strands.factorize()[0], 0), [len(genes)])
    ends = lane + genes["end"].to_numpy()
    reach = np.maximum.accumulate(ends)
    row = np.searchsorted(lane + genes["start"].to_numpy(), product_lane + products["start"].to_numpy(), "right") - 1
    wanted = product_lane + products["end"].to_numpy()
    owner = np.where(ends[row] >= wanted, row, np.searchsorted(reach, reach[row]))
    return np.where((row >= 0) & (reach[row] >= wanted), owner, -1)


def _joined(genes: pd.DataFrame) -> pd.DataFrame:
    """A gene that is written as several lines, as one with a frameshift is, becomes one."""
    same = ["replicon", "strand", "gene"]
    genes = genes.sort_values([*same, "start"])
    previous = genes.shift()
    continues = (genes[same] == previous[same]).all(axis=1) & (genes["start"] <= previous["end"] + _PIECES_APART)
    whole = genes[~continues.to_numpy(bool)].copy()
    whole["end"] = genes["end"].groupby(np.cumsum(~continues.to_numpy(bool))).max().to_numpy()
    return whole.sort_values("line")


def on_replicons(genes: pd.DataFrame, names: RepliconNames, source: str) -> pd.DataFrame:
    """The genes of the known replicons, under their known names."""
    matched = genes["replicon"].map(names.match(genes["replicon"].unique(), source))
    if len(absent := genes["replicon"][matched.isna()]):
        message = (
            f"{source}: left out {counted(len(absent), 'gene')} of {listing(absent.unique())}, not in {names.owner}."
        )
        notify("other-replicons", message, count=len(absent))
    return genes.assign(replicon=matched)[matched.notna()].reset_index(drop=True)


def across_origin(genes: pd.DataFrame, lengths: Mapping[str, int]) -> pd.DataFrame:
    """A gene that crosses the origin ends past its replicon's length. A copy one turn earlier covers the rest."""
    length, genes = genes["replicon"].map(lengths).fillna(genes["replicon_length"]), genes[COLUMNS]
    crossing = (genes["start"] <= length) & (genes["end"] > length)
    turn = length[crossing].astype(np.int64)
    copies = genes[crossing].assign(start=genes["start"][crossing] - turn, end=genes["end"][crossing] - turn)
    return pd.concat([genes, copies], ignore_index=True) if crossing.any() else genes
