"""Teach the default model a field, from the cells that its user has checked and the plants that they corrected."""
