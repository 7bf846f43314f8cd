"""From files to data: dialects, checks and every guess."""
