"""Count tobacco plants in drone video, each plant once."""
