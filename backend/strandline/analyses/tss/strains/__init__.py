"""`tss-strains`: the sites of one strain in the others."""
