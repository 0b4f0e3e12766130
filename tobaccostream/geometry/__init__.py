"""Projections, boxes, neighbours and the camera."""

from tobaccostream.geometry.projection import (
    corners,
    fit_similarity,
    grid,
    jacobian,
    magnification,
    margin,
    project,
    project_boxes,
    scaled_size,
    similarity,
)

__all__ = [
    "corners",
    "fit_similarity",
    "grid",
    "jacobian",
    "magnification",
    "margin",
    "project",
    "project_boxes",
    "scaled_size",
    "similarity",
]
