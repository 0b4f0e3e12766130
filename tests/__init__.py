"""Tests, and the scenes that they share."""
