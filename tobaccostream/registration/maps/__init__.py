"""Two maps of one field in, their plants paired out: guess, refine, verify, as for two looks."""
