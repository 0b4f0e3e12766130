"""The field report and the crew's sheet: HTML files that need nothing else."""

import base64
from functools import cache
from itertools import groupby
from typing import Any

import jinja2
import numpy as np

from tobaccostream.outputs import gallery, labels, maps, wording
from tobaccostream.outputs.album import jpeg
from tobaccostream.records import Survey

CROPS = 8  # of each kind
ROWS_LISTED = 600


def files(survey: Survey) -> dict[str, bytes]:
    (image, view), heat = maps.unlabelled(survey), maps.heat_map(survey)
    size = image.shape[1::-1]
    kinds = {
        "Plants from across the field": gallery.typical(survey),
        "The least certain plants": gallery.least_certain(survey),
        "Empty places": survey.gaps,
        "Green places with no counted plant": survey.green,
    }
    shown = {
        "summary": survey.summary,
        "wording": wording,
        "plant_map": jpeg(image, 88),
        "map_shape": size[0] / size[1],
        "labels": [(each.kind, each.text, *(100 * each.xy / size)) for each in labels.of(survey, view, size)],
        "legend": maps.legend(survey),
        "heat_map": None if heat is None else jpeg(heat),
        "heat_range": maps.HEAT_RANGE,
        "crops": {title: gallery.pictured(survey.gallery, places)[:CROPS] for title, places in kinds.items()},
        "rows_listed": ROWS_LISTED,
        "walks": _walks(survey),
    }
    pages = {name: _pages().get_template(name).render(shown) for name in ("report.html", "crew.html")}
    return {"map.jpg": jpeg(maps.labelled(survey, image, view), 88)} | {
        name: page.encode(errors="replace") for name, page in pages.items()
    }


@cache
def _pages() -> jinja2.Environment:
    pages = jinja2.Environment(loader=jinja2.PackageLoader("tobaccostream.outputs", "."), autoescape=True)
    pages.filters["picture"] = lambda data: f"data:image/jpeg;base64,{base64.b64encode(data).decode()}"
    pages.filters["shown"] = lambda value, form=",": "–" if value is None else format(value, form)
    return pages


def _walks(survey: Survey) -> dict[str, list[dict[str, Any]]]:
    """Return each plot's rows that have gaps, in order. Without a boundary the field is one walk."""
    gaps, walks = survey.gaps, {plot.facts["name"]: list[dict[str, Any]]() for plot in survey.plots} or {"": []}
    plots = gaps.plot if survey.plots else np.full(len(gaps), "")
    metres = gaps.along.tolist() if survey.field_map.scale_from else [None] * len(gaps)
    for (plot, row, end), found in groupby(
        zip(plots, gaps.row.tolist(), gaps.end, gaps.id.tolist(), gaps.place.tolist(), metres), key=lambda gap: gap[:3]
    ):
        walks[plot].append({"row": row, "end": end, "gaps": [gap[3:] for gap in found]})
    return walks
