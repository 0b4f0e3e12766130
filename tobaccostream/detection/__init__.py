"""Find plants in one picture."""
