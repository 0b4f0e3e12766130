"""Two looks in, a link out: guess, refine, verify."""
