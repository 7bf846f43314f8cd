"""Sites in the layout of TSSpredator's MasterTable: one row for each site, class and condition."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from strandline.analyses.tss.model import classes
from strandline.analyses.tss.sites.selection import Selection
from strandline.contract.arrays import FloatArray

_LEAST_WITH_EXPONENT = 1e10


def master_table(chosen: Selection, sequences: list[str], replicates: list[int], least_ratio: float) -> pa.Table:
    """`replicates` counts each condition's enriched libraries; a list that was only classified has none."""
    by_class = _class_columns(chosen)
    row, condition = np.divmod(np.arange(len(by_class) * len(chosen.conditions)), len(chosen.conditions))
    site = by_class.pop("site").to_numpy()[row]
    replicon, position, _ = chosen.axis.locate(chosen.at[site])
    # The program joins the replicons end to end; the last two columns undo that.
    joined = (np.cumsum(chosen.axis.lengths) - chosen.axis.lengths)[replicon] + position
    strand, detected = chosen.stored["strand"].take(site), chosen.detected[site, condition]
    (_, each_height), (factor, each_factor), (ratio, each_ratio) = (
        _measures(chosen, name, replicates) for name in ("heights", "factors", "ratios")
    )
    best_ratio = np.fmax.reduce(np.where(chosen.detected, ratio, np.nan), axis=1, keepdims=True)
    enriched = chosen.detected & ~(ratio < np.minimum(least_ratio, best_ratio))

    def where_detected(cells: pa.Array, otherwise: str) -> pa.Array:
        return pc.if_else(detected, cells.take(condition * len(chosen) + site), otherwise)

    columns = {
        "SuperPos": joined,
        "SuperStrand": strand,
        "mapCount": np.full(len(row), len(chosen.conditions)),
        "detCount": chosen.detected.sum(axis=1)[site],
        "Condition": pa.array(chosen.conditions, pa.string()).take(condition),
        "detected": detected.astype(int),
        "enriched": enriched[site, condition].astype(int),
        "stepHeight": where_detected(_text(chosen.matrix("heights")), "NA"),
        "repStepHeights": where_detected(each_height, ""),
        "stepFactor": where_detected(_text(factor, most=100), "NA"),
        "repStepFactors": where_detected(each_factor, ""),
        "enrichmentFactor": where_detected(_text(ratio, most=100), "NA"),
        "repEnrichmentFactors": where_detected(each_ratio, ""),
        "classCount": by_class.pop("classCount").to_numpy()[row],
        "Pos": joined,
        "Strand": strand,
        **{name: pa.array(column, from_pandas=True).take(row) for name, column in by_class.items()},
        "Sequence -50 nt upstream + TSS (51nt)": pa.array(sequences, pa.string()).take(site),
        "contigPos": position,
        "contigID": chosen.stored["replicon"].take(site),
    }
    return pa.table(columns)


def _text(values: FloatArray, most: float = np.inf) -> pa.Array:
    """Column after column, to three decimals and with at least one."""
    flat = values.ravel(order="F").astype(np.float64)
    rounded = flat.round(3)
    texts = pa.array(rounded).cast(pa.string())
    whole = (rounded == np.rint(rounded)) & (np.abs(rounded) < _LEAST_WITH_EXPONENT)
    rules = pa.StructArray.from_arrays([flat > most, np.isnan(flat), flat == np.inf, whole], names=list("1234"))
    return pc.case_when(rules, f">{most:g}", "NA", "Infinity", pc.binary_join_element_wise(texts, ".0", ""), texts)


def _measures(chosen: Selection, name: str, replicates: list[int]) -> tuple[FloatArray, pa.Array]:
    """For each site and condition, the largest value among the replicates, and all of them as ``a/b``."""
    if not replicates:
        return np.full(chosen.detected.shape, np.nan), pa.repeat("", chosen.detected.size)
    values, first = chosen.matrix(f"replicate_{name}", sum(replicates)), np.cumsum([0, *replicates[:-1]])
    cells = [pc.binary_join_element_wise(*map(_text, own), "/") for own in np.split(values.T, first[1:])]
    return np.fmax.reduceat(values, first, axis=1), pa.concat_arrays(cells)


def _class_columns(chosen: Selection) -> pd.DataFrame:
    """Without an annotation each site has one row, with no class."""
    if chosen.genes is None:
        links = pd.DataFrame({"site": np.arange(len(chosen)), "gene": -1, "kind": -1, "utr": -1})
        genes = pd.DataFrame(
            {"gene": "NA", "product": "NA", "start": np.nan, "end": np.nan, "turn": 0}, index=links.index
        )
    else:
        links = chosen.links
        genes = (
            chosen.genes.reindex(links["gene"]).reset_index(drop=True).fillna({"gene": "orphan", "product": "orphan"})
        )
    site, kind = links["site"].to_numpy(), links["kind"].to_numpy()
    position, forward = chosen.sites["position"].to_numpy()[site], (chosen.sites["strand"] == "+").to_numpy(bool)[site]
    # On a circle, the site is taken on the turn that is nearest to its gene.
    turns = ((genes["start"] + genes["end"]) / 2 - position) / genes["turn"].where(genes["turn"] > 0)
    position = position + (turns.round() * genes["turn"]).fillna(0).to_numpy()
    inside = (position >= genes["start"]) & (position <= genes["end"])
    orientation = np.where(inside, "in gene", np.where((position > genes["end"]) == forward, "h-h", "t-t"))
    length = (genes["end"] - genes["start"] + 1).fillna(0).astype(np.int64)
    return pd.DataFrame(
        {
            "site": site,
            "classCount": np.bincount(site)[site],
            "Locus_tag": genes["gene"],
            "sRNA/asRNA": "",
            "Product": genes["product"],
            "UTRlength": links["utr"].astype(str).where(links["utr"] >= 0, "NA"),
            "GeneLength": length.astype(str).where(length > 0, "NA"),
            **{name.title(): (kind == number).astype(int) for number, name in enumerate(classes.CLASSES[:4])},
            "AntisenseOrientation": np.where(kind == classes.ANTISENSE, orientation, "NA"),
            "Automated": 1,
            "Manual": 0,
            "Putative sRNA": 0,
            "Putative asRNA": np.isin(site, site[kind == classes.ANTISENSE]).astype(int),
            "Comment": " ",
        }
    )
