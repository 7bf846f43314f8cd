"""What the analyses of single cells share: each event described in each group, stored, drawn and exported."""
