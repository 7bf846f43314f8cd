"""Which figures each analysis shows, in order."""

from strandline.analyses.distributions.survey import event_figures as events
from strandline.analyses.distributions.survey import group_figures as groups
from strandline.analyses.distributions.voyages import figures as voyages

_ONE_EVENT = [events.event_violins, events.event_path]

MODALITY = [
    groups.modality_bars,
    groups.waypoint_space,
    *_ONE_EVENT,
    events.event_evidence,
    groups.transitions,
    events.best_and_worst_fits,
]
VOYAGES = [
    voyages.voyage_arrows,
    voyages.voyage_significance,
    *_ONE_EVENT,
    groups.waypoint_space,
    groups.transitions,
    groups.modality_bars,
    events.event_evidence,
]
