"""Plants, gaps, bare areas and plots as tables, with their layers."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tobaccostream.outputs import layers, phone, wording
from tobaccostream.records import Survey
from tobaccostream.records.listed import numbers, points

PLOT_COLUMNS = (
    *("area_ha", "count", "missing_plants", "bare_places", "bare_ha", "stand_percent", "plants_per_ha", "reliable"),
    *("plot_name", "flown_on", "lat", "lon", "row_spacing_m", "plant_spacing_m"),
    *("contract_places", "contract_stand_percent", "plants_in_doubt", "green_places", "places_not_seen"),
    *("headland_ha", "missed_share", "moved_m", "unreliable_because", "audit_estimate", "audit_low", "audit_high"),
)
BARE_COLUMNS = ("id", "plot", "kind", "places", "area_m2", "first_row", "last_row", "lat", "lon")


def as_text(text: str) -> str:
    """Stop a spreadsheet from running a user's text as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text


def as_csv(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> bytes:
    """Excel reads UTF-8 only after a byte-order mark, which other readers trip on, so plain ASCII gets none."""
    text = io.StringIO()
    csv.writer(text).writerows([header, *rows])
    return text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig", "replace")


def records_as_csv(records: Sequence[dict[str, Any]], header: Sequence[str]) -> bytes:
    """Return a table in which all text, that of the header too, stays text."""
    rows = [header, *([record.get(key) for key in header] for record in records)]
    safe: list[list[Any]] = [[as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    return as_csv(safe[0], safe[1:])


def plot_rows(summary: dict[str, Any]) -> list[dict[str, Any]]:
    """Return a row for each plot of a summary: its own attributes, and then PLOT_COLUMNS."""
    rows = []
    for plot in summary["plots"]:
        own = {_heading(key, plot["attributes"]): value for key, value in plot["attributes"].items()}
        derived = {
            "plot_name": plot["name"],
            "flown_on": summary["flown_at"] and summary["flown_at"][:10],
            "unreliable_because": " ".join(plot.get("unreliable_because", ())),
            **{f"audit_{key}": value for key, value in (plot.get("audit") or {}).items()},
        }
        rows.append(own | {key: (plot | derived).get(key) for key in PLOT_COLUMNS})
    return rows


def _heading(key: str, attributes: dict[str, Any]) -> str:
    """Keep an attribute that has a figure's name, also in a layer that this program wrote."""
    heading = key
    while heading in PLOT_COLUMNS or (heading != key and heading in attributes):
        heading += "_given"
    return heading


def plots_csv(rows: Sequence[dict[str, Any]]) -> bytes:
    """Return plots as a table, with every attribute that any has before the figures."""
    attributes = dict.fromkeys(key for row in rows for key in row if key not in PLOT_COLUMNS)
    return records_as_csv(rows, [*attributes, *PLOT_COLUMNS])


def files(survey: Survey) -> dict[str, bytes]:
    field_map, written = survey.field_map, {}
    listed = {"plants": survey.plants, "gaps": survey.gaps} | ({"outside": survey.outside} if survey.plots else {})
    for name, places in listed.items():
        own = places.columns(field_map, bool(survey.plots))
        if field_map.origin:
            written[f"{name}.geojson"] = layers.as_json(points(own))
        if name == "gaps":
            along = numbers(places.along * (1 if field_map.scale_from else np.nan), 1)
            own |= {"from_end": places.end.tolist(), "along_m": along, "where": wording.whereabouts(places)}
        for key in ("source", "plot"):
            safe = {text: as_text(text) for text in set(own[key])}
            own[key] = [safe[text] for text in own[key]]
        written[f"{name}.csv"] = as_csv(list(own), zip(*own.values()))
    written["bare_areas.csv"] = records_as_csv(survey.summary["bare_areas"], BARE_COLUMNS)
    plots = plot_rows(survey.summary)
    if survey.run.plots:
        written["plots.csv"] = plots_csv(plots)
    if survey.plots:
        written["plots.geojson"] = layers.shapes(field_map, survey.plots, plots)
    if field_map.origin:
        written["rows.geojson"] = layers.shapes(field_map, survey.rows)
        written["bare_areas.geojson"] = layers.shapes(field_map, survey.bare_areas)
        written |= phone.files(survey)
    return written
