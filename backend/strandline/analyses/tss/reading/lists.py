"""Lay lists of sites on the replicons of a genome."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from strandline.analyses.tss.model.axis import Axis
from strandline.analyses.tss.reading.replicon_names import RepliconNames
from strandline.analyses.tss.reading.site_lists import ListedSites
from strandline.contract.arrays import BoolArray
from strandline.contract.errors import InputError, counted, listing
from strandline.contract.notices import notify
from strandline.formats.coverage import check_size


def axis_around(places: Sequence[pd.DataFrame], lengths: Mapping[str, int], source: str) -> Axis:
    """The genome's replicons or, without `lengths`, replicons that end with the last of these positions."""
    last = pd.concat([frame[["replicon", "position"]] for frame in places]).groupby("replicon", sort=False).max()
    found = dict(lengths) or last["position"].to_dict()
    check_size(source, list(found.values()))
    return Axis(list(map(str, found)), np.array(list(found.values()), np.int64))


def on_known_replicons(listed: ListedSites, names: RepliconNames, lengths: Mapping[str, int]) -> ListedSites:
    """The sites of the known replicons, under their known names. `lengths` has those that are certain."""
    matched = listed.sites["replicon"].map(names.match(listed.sites["replicon"].unique(), listed.source))
    if len(absent := listed.sites["replicon"][matched.isna()]):
        which = f"{counted(len(absent), 'site')} on {listing(absent.unique())}"
        message = f"{listed.source}: left out {which}, not in {names.owner}."
        notify("other-replicons", message, count=len(absent), level="warning")
    listed = kept(replace(listed, sites=listed.sites.assign(replicon=matched)), matched.notna().to_numpy())
    sites = listed.sites
    if len(beyond := sites[sites["position"] > sites["replicon"].map(lengths)]):
        name, position, line = beyond[["replicon", "position", "line"]].iloc[0]
        raise InputError(
            f"Position {position:,} is past the end of {name}, which has {lengths[name]:,} bases.",
            code="past-the-end",
            source=listed.source,
            line=line or None,
            hint="Give the genome that the list was made for.",
        )
    return kept(listed, ~sites.duplicated(["replicon", "position", "strand"]).to_numpy())


def kept(listed: ListedSites, rows: BoolArray) -> ListedSites:
    sites = listed.sites[rows].reset_index(drop=True)
    return replace(listed, sites=sites, heights=listed.heights[rows], detected=listed.detected[rows])
