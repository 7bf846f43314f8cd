"""The tables of a splicing result's intron clusters."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from strandline.analyses.splicing.model.changes import cluster_changes
from strandline.analyses.splicing.model.clusters import NOVELTIES, Clusters, novelties
from strandline.analyses.splicing.model.naming import joined
from strandline.analyses.splicing.quantify.sources import Sources
from strandline.analyses.splicing.quantify.tables import CLUSTER, PLACE, Columns, change_columns
from strandline.results.tables import Table

_INTRON: Columns = CLUSTER | {
    "gene": "The gene whose transcripts have the cluster's introns most often.",
    "intron": "The intron's first and last base, and its strand.",
    "novelty": "Which of its sites no annotated intron has. In a new pairing both are known, but not together.",
    "reads": "Its reads in all samples.",
    "usage": "Its share of the cluster's reads in all samples.",
}


def describe_introns(sources: Sources) -> pd.DataFrame:
    """A row for each row of the clusters."""
    index, clusters, genes = sources.index, sources.clusters, sources.genes
    left, right = index.matrix.junctions.left[clusters.junction], index.matrix.junctions.right[clusters.junction]
    reads = index.matrix.totals.reads[clusters.junction]

    def stretch(first: np.ndarray, last: np.ndarray) -> pa.Array:
        return joined(index.names.location(first, last), index.names.strand(first), separator=":")

    unknown = pa.repeat("", len(left))
    columns = {
        "cluster": stretch(left[clusters.starts], right[clusters.leading(right)]).take(clusters.cluster),
        "gene": pa.array(genes.of_clusters(left, right, clusters.cluster), pa.string()) if genes else unknown,
        "intron": stretch(left, right),
        "novelty": pa.array(NOVELTIES).take(novelties(left, right, genes.introns)) if genes else unknown,
        "reads": reads,
        "usage": reads / np.bincount(clusters.cluster, reads)[clusters.cluster],
    }
    described: pd.DataFrame = pa.table(columns | index.names.columns(left, right)).to_pandas(use_threads=False)
    return described


def intron_names(introns: pd.DataFrame) -> list[str]:
    pairs = zip(introns["gene"].tolist(), introns["intron"].tolist(), strict=True)
    return [f"{gene[:16]} intron {intron}".strip() for gene, intron in pairs]


def clusters_table(introns: pd.DataFrame) -> Table:
    about = "A row for each intron of each cluster. A cluster's introns share splice sites, so they compete."
    return Table("clusters", "Clusters", about, introns, _INTRON | PLACE)


def change_tables(introns: pd.DataFrame, clusters: Clusters, changes: Sequence[pd.DataFrame]) -> list[Table]:
    """Of clusters, and of introns. `changes` has a frame of introns for each comparison."""

    def rows(parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
        found = pd.concat(parts).sort_values("p", kind="stable", ignore_index=True)
        named = introns.iloc[found["feature"]][["cluster", "gene", "intron", "novelty"]].reset_index(drop=True)
        found = found.drop(columns=["feature", "adjusted_delta_psi"], errors="ignore")
        return named.join(found.rename(columns=lambda name: name.replace("psi", "usage")))

    of_clusters = [cluster_changes(part, clusters.cluster).drop(columns="cluster") for part in changes]
    columns = _INTRON | change_columns("usage", "cluster")
    own: Columns = {
        "intron": "The intron whose usage moves most. The usages are this intron's.",
        "p": ("p", "The p-values of the cluster's introns, combined by Simes's method."),
    }
    about = "Differences between groups in the usage of {}, the strongest evidence first."
    return [
        Table(
            "cluster_changes", "Cluster changes", about.format("a cluster's introns"), rows(of_clusters), columns | own
        ),
        Table("intron_changes", "Intron changes", about.format("each intron"), rows(changes), columns),
    ]
