"""Join the stages and own the threads."""
