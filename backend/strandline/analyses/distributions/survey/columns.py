"""What each column of the result tables means."""

from strandline.analyses.distributions.model.labels import FAMILIES, SHAPES

Descriptions = dict[str, str | tuple[str, str]]

EVENT: Descriptions = {
    "event": "The splicing event.",
    "event_name": "A short name for it.",
    "gene": "The event's gene.",
}
PAIR: Descriptions = {
    "comparison": "The two groups, in order.",
    "from_group": "The group where the voyage starts.",
    "to_group": "The group where it ends.",
    "from_modality": "The modality in the first group.",
    "to_modality": "The modality in the second group.",
}

MODALITY: Descriptions = {
    **EVENT,
    "group": "The group of cells.",
    "modality": (
        "The label to use. By default it is the Bayes label, but middle where that fits better and, with read counts, "
        "the coverage label or undetermined in place of a bimodal call that the reads do not support."
    ),
    "bayes": ("Bayes label", "The plain label by Bayes factors, with no correction."),
    "n": ("Cells", "Cells of the group in which the event was measured."),
    "x": ("Excluded share (x)", "The share of measured cells with Psi below 0.1."),
    "y": ("Included share (y)", "The share of measured cells with Psi of 0.9 or more."),
    "mean_psi": ("Mean Psi", "The mean over measured cells."),
    **{
        f"log2k_{family}": (f"log2 K {family}", f"The log2 Bayes factor of the {family} family against the uniform.")
        for family in FAMILIES
    },
    "middle_fits_better": "The Bayes label is excluded or included, although middle has the higher Bayes factor.",
    "coverage": ("Coverage label", "The coverage model's label; undetermined if no posterior reaches 0.8."),
    "bimodal_unsupported": "The Bayes label is bimodal, but the coverage label is not, or capture explains it.",
    "capture_explains": "Both labels are bimodal, but the group's other events show that few molecules could do that.",
    "donors_explain": "It would be bimodal, but the cells of one donor or batch mostly agree.",
    "median_reads": "The median of informative reads over measured cells.",
    **{f"posterior_{shape}": (f"P({shape})", f"The coverage model's posterior for {shape}.") for shape in SHAPES},
    "binning": "The label by the nearest three-bin histogram.",
    "bimodality_index": "Wang's index; a score only, since its usual cutoff of 1.1 also passes uniform noise.",
    "dip": ("Dip label", "Bimodal if Hartigan's dip test has p below 0.05, else unimodal."),
    "dip_statistic": "The largest gap from the nearest unimodal distribution function, at most 0.25.",
    "dip_p": ("Dip p", "The dip test's p-value against the uniform; 0.001 means that or less."),
    "marvel": ("MARVEL label", "The label by MARVEL's rule, after its bimodal adjustment."),
}

GROUP: Descriptions = {
    "group": "The group of cells.",
    "cells": "Its cells.",
    "events": "Events that were measured in enough of them.",
    "median_reads": "The median, over those events, of the median reads in a measured cell.",
    "reads_per_molecule": "The coverage model's reads for each captured molecule.",
}

COUNT: Descriptions = {
    "group": "The group of cells.",
    "modality": "The label.",
    "events": "Events with that label in the group.",
    "share": "Their share of the group's described events; empty for insufficient.",
}

TRANSITION: Descriptions = {**PAIR, "events": "Events with these two labels."}

VOYAGE: Descriptions = {
    **EVENT,
    **PAIR,
    "called": "The voyage is significant and long enough, also at equal depth and within batches.",
    "direction": "The modality that it heads toward, by the signs of dx and dy.",
    "magnitude": "Its length in waypoint space, at most 1.414.",
    "dx": ("dx", "The change in the share of cells with Psi below 0.1."),
    "dy": ("dy", "The change in the share of cells with Psi of 0.9 or more."),
    "angle": "Its heading in degrees: 0 along the excluded axis, 90 along the included axis; empty for no change.",
    "p": ("p", "Allows for depth, capture, donors and batches, as far as the inputs give them."),
    "q": ("q", "The Benjamini-Hochberg q-value within the comparison."),
    "plain_p": ("Plain p", "The share of all shuffles of the cells, as measured, that give as long a voyage."),
    "plain_q": ("Plain q", "Its q-value, which allows for nothing."),
    "p_exact": (
        "Plain p is exact",
        "False where thousands of cells made a saddlepoint formula stand in for part of the sum.",
    ),
    "js_distance": ("Jensen-Shannon distance", "Between the two ten-bin histograms, from 0 to 1."),
    "mean_change": ("Change in mean Psi", "The second group's mean less the first's."),
    "from_n": ("From cells", "Measured cells in the first group."),
    "to_n": ("To cells", "Measured cells in the second group."),
    "from_median_reads": "The median reads of a measured cell in the first group.",
    "to_median_reads": "The median reads of a measured cell in the second group.",
    "thinned_magnitude": "The length at equal depth and capture, within batches; empty where p is too high for a call.",
    "thinned_q": ("Thinned q", "The same as q, but empty where p is too high for a call."),
    "depth_explains": "As measured the voyage passes both limits, but not at equal depth and capture.",
    "design_explains": "Its cells pass both limits, but not once donors and batches are allowed for.",
}

COMPARISON: Descriptions = {
    **PAIR,
    "tested": "Events with a waypoint in both groups.",
    "large": "Voyages longer than the least magnitude.",
    "significant": "Voyages below the largest q.",
    "depth_explains": "Voyages that pass both limits as measured, but not at equal depth and capture.",
    "design_explains": "Voyages whose cells pass both limits, but not once donors and batches are allowed for.",
    "called": "Voyages that are called.",
}
