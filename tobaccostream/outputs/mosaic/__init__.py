"""The ground of a flight, drawn tile by tile: into `mosaic.tif`, or for the map on screen."""
