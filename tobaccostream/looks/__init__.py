"""From frames to the few that are worth searching."""
