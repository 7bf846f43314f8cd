"""From the inputs to each sample's fitted model, for the analyses that start from cells."""
