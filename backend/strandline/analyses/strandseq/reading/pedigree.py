"""Who is whose child: a table with the columns child, father and mother, or the first four columns of a PED file."""

import pandas as pd

from strandline.contract.errors import InputError, listing
from strandline.contract.inputs import Source
from strandline.contract.notices import notify
from strandline.formats.tables.table import read_table
from strandline.formats.tables.words import MISSING

_ROLES = {
    "child": ("child", "sample", "individual", "individual id", "sample id", "iid", "id"),
    "father": ("father", "father id", "paternal id", "pat"),
    "mother": ("mother", "mother id", "maternal id", "mat"),
}


def read_pedigree(source: Source | pd.DataFrame, samples: list[str]) -> pd.DataFrame:
    """`child father mother` for each child among the `samples` that has a parent among them; the other is empty."""
    table = read_table(source)
    # People are often called father and mother, so a PED file's first row can look like headings.
    is_a_person = set(table.header[1:4]) <= set(samples) or "0" in table.header[2:4]
    if (table.matches(*_ROLES["father"], *_ROLES["mother"]) and not is_a_person) or len(table.header) < 4:
        columns = [table.require(*names) for names in _ROLES.values()]
    else:
        table, columns = read_table(source, header=False), [1, 2, 3]
        # A family may be named after one of its people, but that person then stands in another column too.
        if shifted := set(table.text(0)).intersection(samples).difference(table.text(columns).ravel()):
            message = (
                f"The first column names the sample {listing(sorted(shifted))}, but in a PED file it names families."
            )
            raise table.error(message, code="bad-pedigree", hint="Head the columns child, father and mother.")
    rows = pd.DataFrame(table.text(columns), columns=list(_ROLES), dtype=object)
    named = [name for name in pd.unique(rows.to_numpy().ravel()) if name != "0" and name.lower() not in MISSING]
    rows = rows.where(rows.isin(samples), "")
    families = rows[(rows["child"] != "") & (rows["father"] + rows["mother"] != "")].drop_duplicates()
    if families.empty:
        raise InputError(
            f"The pedigree names {listing(named, 3) or 'nobody'}, but no child and parent among {listing(samples, 3)}.",
            code="pedigree-mismatch",
            source=table.source,
            field="pedigree",
            hint="Use the samples' names, in the columns child, father and mother.",
        )
    twice = families["child"].duplicated() | (families.nunique(axis=1) < 3)
    if twice.any():
        message = "This child has an earlier row, or one name stands twice in this one."
        raise table.error(message, code="bad-pedigree", row=int(families.index[twice][0]), hint="Give each child once.")
    if unknown := [name for name in named if name not in samples]:
        notify(
            "unknown-relatives",
            f"{table.source} also names {listing(unknown)}, who are not among the samples.",
            count=len(unknown),
        )
    return families.reset_index(drop=True)
