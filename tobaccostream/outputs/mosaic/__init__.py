"""`mosaic.tif`: the ground of a flight as one Cloud-Optimised GeoTIFF, drawn from the album tile by tile."""
