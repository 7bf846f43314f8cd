"""Arrays to arrays: fitting a reference, dating a cell and comparing groups."""
