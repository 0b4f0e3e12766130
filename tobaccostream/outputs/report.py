"""The field report and the crew's sheet: HTML files that need nothing else."""

import base64
from functools import cache
from typing import Any

import jinja2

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
        "walks": walks(survey),
    }
    pages = {name: template.render(shown) for name, template in templates().items()}
    return {"map.jpg": jpeg(maps.labelled(survey, image, view), 88)} | {
        name: page.encode(errors="replace") for name, page in pages.items()
    }


@cache
def templates() -> dict[str, jinja2.Template]:
    pages = jinja2.Environment(loader=jinja2.PackageLoader("tobaccostream.outputs", "."), autoescape=True)
    pages.filters["picture"] = lambda data: f"data:image/jpeg;base64,{base64.b64encode(data).decode()}"
    pages.filters["shown"] = lambda value, form=",": "–" if value is None else format(value, form)
    for part in ("page.html", "opening.html"):  # compiled now, and not when a page first asks for them
        pages.get_template(part)
    return {name: pages.get_template(name) for name in ("report.html", "crew.html")}


def walks(survey: Survey) -> dict[tuple[str, str], dict[int, list[tuple[int, int, float | None]]]]:
    """Return the gaps of each row in order, by the plot and the end that the rows are counted from."""
    gaps, by_row = survey.gaps, dict[tuple[str, str], Any]()
    plots = gaps.plot if survey.plots else [""] * len(gaps)  # without a boundary, rows run on from block to block
    metres = gaps.along.tolist() if survey.field_map.scale_from else [None] * len(gaps)
    for plot, end, row, gap in zip(plots, gaps.end, gaps.row.tolist(), zip(gaps.id, gaps.place, metres)):
        by_row.setdefault((plot, end), {}).setdefault(row, []).append(gap)
    return by_row
