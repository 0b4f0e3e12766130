"""Videos, live feeds, photos and telemetry, read into frames."""
