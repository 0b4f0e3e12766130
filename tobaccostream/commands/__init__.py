"""What each command does. They import what they need as they run, so that `--help` is instant."""
