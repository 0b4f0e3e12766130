"""Orthomosaics: georeferenced rasters, read in windows. Only the modules that open one import rasterio."""
