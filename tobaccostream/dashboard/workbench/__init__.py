"""The server's side of the map and of the figures above it. The browser's is in `assets/workbench`."""
