"""Follow the camera over the ground, and keep each plant once on a map."""
