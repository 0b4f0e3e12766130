"""The same field on another day: which plants died, and which gaps were replanted."""
