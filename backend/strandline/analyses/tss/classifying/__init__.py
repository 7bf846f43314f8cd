"""`tss-classify`: the classes of a list of sites."""
