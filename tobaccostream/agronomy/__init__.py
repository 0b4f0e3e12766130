"""From plants on a map to metres, rows, gaps, density and conditions."""
