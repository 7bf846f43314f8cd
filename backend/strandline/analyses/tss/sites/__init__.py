"""Sites in a result: their tables, figures, exports and genome browser, which the analyses share."""
