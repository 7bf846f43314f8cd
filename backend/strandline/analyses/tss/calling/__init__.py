"""`tss`: start sites from reads."""
