"""Statistics that several areas need: arrays in, arrays out."""
