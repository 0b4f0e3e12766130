"""From a placed map to a survey with its pictures."""

import importlib
import os
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

from tobaccostream.options import Options
from tobaccostream.outputs.album import Album
from tobaccostream.records import FieldMap, Gallery, Run, Survey
from tobaccostream.support.storage import typed_path


def said_of_the_field(options: Options) -> dict[str, Any]:
    """Return the fields of a `Run` that the options give. A boundary is read now, so that a bad one fails early."""
    said: dict[str, Any] = {"expected": options.expected} if options.expected else {}
    if options.row_spacing and options.plant_spacing:
        said["contract_m"] = options.row_spacing, options.plant_spacing
    is_file = isinstance(options.boundary, str | os.PathLike)
    if options.boundary is not None and (not is_file or options.boundary):
        from tobaccostream.agronomy import boundary

        read = boundary.read(typed_path(options.boundary)) if is_file else boundary.of_geometry(options.boundary)
        said["plots"] = [(plot.name, plot.shape.wkt) for plot in read.plots]
        said["plot_attributes"] = {plot.name: plot.attributes for plot in read.plots}
        said["boundary_notes"] = read.notes
        said["drawn"] = {}  # the boundary takes the place of any plots that a stored run has
    return said


def prepare(has_position: bool) -> None:
    """Load all that a count needs at its end. Done beside the count, it takes half the time that it would after."""
    from tobaccostream.outputs import report

    for module in ("mapping.derive", "agronomy.assessment", "outputs.greenery", "outputs.folder"):
        importlib.import_module(f"tobaccostream.{module}")
    report.templates()
    if has_position:
        importlib.import_module("pyproj")


def survey(field_map: FieldMap, run: Run, album: Album | None) -> Survey:
    """Without the album there are no pictures."""
    from tobaccostream.agronomy import assessment, cover, layout
    from tobaccostream.outputs import gallery, greenery, greenness, lookalikes

    run = replace(run, counted_at=datetime.now().astimezone().isoformat(timespec="seconds"))
    if album is None:
        return assessment.assess(field_map, run)
    run = replace(run, greenery=greenery.measure(field_map, album.thumbnail))
    run = replace(run, lookalikes=lookalikes.find(field_map, album, album.thumbnail))
    laid_out = layout.lay_out(field_map, run)
    seen = cover.measure(laid_out, partial(greenness.of_boxes, field_map, album.thumbnail))
    assessed = assessment.describe(laid_out, run, Gallery(cover=seen))
    return replace(assessed, gallery=gallery.make(assessed, album))
