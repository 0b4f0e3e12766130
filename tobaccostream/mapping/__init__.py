"""From looks and links to plants on a map, and the map's place on the earth."""
