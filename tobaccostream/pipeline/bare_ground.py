"""A count looks for green only in its own bare areas. Another boundary makes others, which may be a missed crop."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from tobaccostream.agronomy import cover
from tobaccostream.agronomy.assessment import describe
from tobaccostream.agronomy.layout import Area, Layout, lay_out
from tobaccostream.errors import InputError
from tobaccostream.outputs import greenness
from tobaccostream.records import Survey

PICTURE_PX = 960  # about as wide as those that a count samples


def new_areas(survey: Survey, layout: Layout) -> list[Area]:
    return [area for area in layout.areas if not cover.was_looked_at(survey.gallery.cover, area)]


def looked_at(survey: Survey, result: Path) -> Survey:
    """Return the survey with its new bare areas judged from the footage. Without that they stay marked."""
    layout, known = lay_out(survey.field_map, survey.run), survey.gallery.cover
    if not (areas := new_areas(survey, layout)):
        return survey
    from tobaccostream.pipeline.seeking import Pictures

    halvings = max(round(np.log2(survey.field_map.sizes.max() / PICTURE_PX)), 0)
    try:
        picture = partial(Pictures(survey.field_map, survey.run, result).of, halvings=halvings)
        only_these = replace(layout, areas=areas, empties=layout.empties[:0])
        found = cover.measure(only_these, partial(greenness.of_boxes, layout.field_map, picture))
    except InputError:
        return survey
    xy, is_green = np.vstack([known.xy, found.xy]), np.r_[known.is_green, found.is_green]
    both = replace(known if len(known.xy) else found, xy=xy, is_green=is_green)
    return describe(layout, survey.run, replace(survey.gallery, cover=both))
