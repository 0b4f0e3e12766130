"""The field report: one HTML file that needs nothing else."""

import base64

import jinja2

from tobaccostream.outputs import gallery, maps, wording
from tobaccostream.outputs.album import jpeg
from tobaccostream.records import Survey

CROPS = 8  # of each kind
ROWS_LISTED = 600


def files(survey: Survey) -> dict[str, bytes]:
    plant_map, heat = jpeg(maps.plant_map(survey), 88), maps.heat_map(survey)
    kinds = {
        "Plants from across the field": gallery.typical(survey),
        "The least certain plants": gallery.least_certain(survey),
        "Empty places": survey.gaps,
    }
    pages = jinja2.Environment(loader=jinja2.PackageLoader("tobaccostream.outputs", "."), autoescape=True)
    pages.filters["picture"] = lambda data: f"data:image/jpeg;base64,{base64.b64encode(data).decode()}"
    pages.filters["shown"] = lambda value, form=",": "–" if value is None else format(value, form)
    page = pages.get_template("report.html").render(
        summary=survey.summary,
        wording=wording,
        plant_map=plant_map,
        heat_map=None if heat is None else jpeg(heat),
        heat_range=maps.HEAT_RANGE,
        crops={title: gallery.pictured(survey.gallery, places)[:CROPS] for title, places in kinds.items()},
        rows_listed=ROWS_LISTED,
    )
    return {"map.jpg": plant_map, "report.html": page.encode(errors="replace")}
