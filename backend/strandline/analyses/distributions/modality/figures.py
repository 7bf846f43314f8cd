"""The figures of `modality`, in order."""

from strandline.analyses.distributions.survey import event_figures, group_figures

FIGURES = [
    group_figures.modality_bars,
    group_figures.waypoint_space,
    event_figures.event_violins,
    event_figures.event_path,
    event_figures.event_evidence,
    group_figures.transitions,
    event_figures.best_and_worst_fits,
]
