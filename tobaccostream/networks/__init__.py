"""The detectors' architectures, and their weights on disk."""
