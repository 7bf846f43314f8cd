"""The sheet that says which group each sample or cell belongs to."""

from typing import Annotated

from strandline.contract.parameters import option
from strandline.inputs.sheet import Sheet

GROUP_NAMES = ("group", "groups", "cell type", "condition", "cluster", "phenotype", "treatment", "tissue")
DONOR_NAMES = tuple(
    word + ending for word in ("donor", "patient", "subject", "individual", "animal", "mouse") for ending in ("", " id")
)
BATCH_NAMES = ("batch", "batch id", "plate", "plate id")
NO_ADJUSTMENT = "none"

GroupBy = Annotated[
    str | None, option("The sheet's column of groups to compare. By default, the one named like a group.")
]
AdjustFor = Annotated[
    list[str] | None,
    option(
        "More columns of the sheet to allow for. Those named like a donor or a batch are always taken, "
        "unless you list none."
    ),
]


class Groups(Sheet):
    description = "A table with one row per sample or cell: its name and its group."
