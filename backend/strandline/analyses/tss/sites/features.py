"""Start sites as GFF3 features."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_SAFE_IN_VALUES = " !\"#$'()*+/:<>?@[\\]^`{|}"
_SAFE_IN_NAMES = ":^*$@!+?|"


def escaped_values(lists: pa.Array) -> pa.Array:
    """Each list of texts as one attribute's value."""
    values = lists.values.dictionary_encode()
    escaped = pa.array([quote(value, _SAFE_IN_VALUES) for value in values.dictionary.to_pylist()], pa.string())
    return pc.binary_join(pa.ListArray.from_arrays(lists.offsets, escaped.take(values.indices)), ",")


def write_site_features(
    path: Path, sites: pd.DataFrame, attributes: Mapping[str, Iterable[str]], lengths: Mapping[str, int]
) -> None:
    """One TSS feature for each row of replicon, position, strand and score.

    Attribute values are already escaped; an empty one is left out. `lengths` are declared where they are known.
    """
    number, names = pd.factorize(sites["replicon"])
    replicon = pa.array([quote(name, _SAFE_IN_NAMES) for name in names], pa.string()).take(number)
    position = pa.array(sites["position"]).cast(pa.string())
    # Rounded down, so that a filter on this column agrees with the threshold.
    score = pa.array((sites["score"] * 1000 // 1) / 1000, from_pandas=True).cast(pa.string()).fill_null(".")
    ninth = pc.binary_join_element_wise("ID=TSS_", pa.array(np.arange(len(sites)) + 1).cast(pa.string()), "")
    for key, values in attributes.items():
        value = pa.array(values, pa.string())
        ninth = pc.if_else(pc.equal(value, ""), ninth, pc.binary_join_element_wise(ninth, value, f";{key}="))
    strand = pa.array(sites["strand"].to_numpy(object), pa.string())
    lines = pc.binary_join_element_wise(
        replicon, "Strandline", "TSS", position, position, score, strand, ".", ninth, "\t"
    )
    with path.open("w", encoding="utf-8", newline="\n") as out:
        out.write("##gff-version 3\n")
        out.writelines(f"##sequence-region {quote(name, _SAFE_IN_NAMES)} 1 {end}\n" for name, end in lengths.items())
        out.write("\n".join([*lines.to_numpy(zero_copy_only=False), ""]))
