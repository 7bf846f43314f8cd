"""Methods for distributions of Psi: arrays in, arrays out."""
