"""The colours of strands, states and variants."""

WATSON, CRICK = "#F4A460", "#668B8B"
STATE_COLOURS = {"All Watson": "#9A5B13", "Both strands": "#B9A7D6", "All Crick": "#3FD0C0"}
KIND_COLOURS = {
    "Deletion": "#2F7FD1",
    "No copy left": "#29C5E6",
    "Duplication": "#D63A3A",
    "Inversion": "#2FA65A",
    "Inverted duplication": "#D9B310",
    "Extra copies": "#9B59C9",
    "Amplification": "#F58AD6",
    "Loss and gain": "#8C6D55",
}
