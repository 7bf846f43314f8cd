"""`tss-changes`: which sites rise and fall between conditions."""
