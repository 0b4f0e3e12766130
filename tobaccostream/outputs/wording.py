"""A summary in plain words, for the terminal, the report and the dashboard."""

from typing import Any

from tobaccostream.records import Listed

SAID_IF_ANY = ("bare_places", "green_places", "plants_in_doubt")
BARE_KINDS = {"loss": "a loss", "in doubt": "a track or a loss", "track": "a track", "overgrown": "overgrown"}
CORRECTIONS = {
    "reject": "plant {} was rejected",
    "add": "plant {} was added",
    "track": "bare area B{} was marked as a track",
    "loss": "bare area B{} was marked as a loss",
}


def headline(summary: dict[str, Any]) -> str:
    count = summary["count"]
    marked = summary["unreliable_figures"]
    mark = " (NOT RELIABLE)" if "count" in marked else f" ({' and '.join(marked)} NOT RELIABLE)" if marked else ""
    return f"{counted(count, 'tobacco plant')}{mark}"


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def degrees(lat: float, lon: float, places: int = 5) -> str:
    return f"{abs(lat):.{places}f}° {'NS'[lat < 0]}, {abs(lon):.{places}f}° {'EW'[lon < 0]}"


def facts(summary: dict[str, Any]) -> list[tuple[str, str]]:
    """Return a label and a value for each figure that is known."""
    lines = [
        ("Stand", "stand_percent", _stand(summary)),
        ("Missing plants", "missing_plants", "{missing_plants:,}"),
        (
            "Bare areas",
            "bare_places",
            "{bare_places:,} places" + (" on {bare_ha:.3f} ha" if summary["bare_ha"] else ""),
        ),
        ("Green places", "green_places", "{green_places:,} with no counted plant, in neither the count nor the losses"),
        ("Owed by contract", "contract_places", "{contract_places:,} places, of which {contract_stand_percent}% stand"),
        (
            "Density",
            "plants_per_ha",
            "{plants_per_ha:,} a hectare ({plants_per_mu:,} a mu, {plants_per_acre:,} an acre)",
        ),
        ("Planted area", "planted_area_ha", "{planted_area_ha:.3f} ha, of {area_covered_ha:.3f} ha seen"),
        ("Rows", "row_count", "{row_count:,}"),
        ("Spacing", "row_spacing_m", "{row_spacing_m:.2f} m between rows, {plant_spacing_m:.2f} m along them"),
        ("Plant width", "plant_width_m", "{plant_width_m:.2f} m ± {plant_width_sd_m:.2f} m"),
        ("Outside the boundary", "plants_outside", "{plants_outside:,} plants, not in the count"),
        ("In doubt at the line", "plants_in_doubt", "{plants_in_doubt:,} plants, where another crop adjoins"),
        (
            "Ground count",
            "expected",
            "{expected:,}: relative error {relative_error:+.2%}"
            + (", accuracy {accuracy:.2%}" if summary["accuracy"] else ""),
        ),
        ("Scale", "scale_from", "from {scale_from}"),
    ]
    known = [
        (label, text.format(**summary))
        for label, key, text in lines
        if summary[key] is not None and (summary[key] or key not in SAID_IF_ANY)
    ]
    if summary["audit"]:
        known.insert(0, ("Audit", f"{audited(summary['audit'])} plants, at 95% confidence"))
    if headland := sum(plot["headland_ha"] or 0 for plot in summary["plots"]):
        known.append(("Headland", f"{headland:.3f} ha inside the boundary, not counted as a loss"))
    if moved := sorted({plot["moved_m"] for plot in summary["plots"]}):
        by = f"{moved[0]} to {moved[-1]}" if len(moved) > 1 else moved[0]
        known.append(("Boundary", f"moved {by} m to fit the crop" if moved[-1] else "as given"))
    if summary["possible_doubles"] or summary["stretches"] > 1:
        known.append(("Possible doubles", "{possible_doubles:,} (stretches: {stretches})".format(**summary)))
    if summary["corrections"]:
        known.append(("Corrected by hand", counted(len(summary["corrections"]), "change")))
    return known


def audited(audit: dict[str, Any] | None) -> str:
    return "{estimate:,} ({low:,} to {high:,})".format(**audit) if audit else "–"


def _stand(summary: dict[str, Any]) -> str:
    if not summary["bare_places_in_doubt"]:
        return "{stand_percent}%"
    return "{stand_percent}%, or {stand_if_lost_percent}% if bare ground of {bare_places_in_doubt:,} places is a loss"


def occasion(summary: dict[str, Any]) -> str:
    """Say when and where the field was flown, and when it was counted."""
    flown, ended = (summary[key] and summary[key][:16].replace("T", " at ") for key in ("flown_at", "counted_at"))
    where = "The footage gives no position"
    if summary["lat"] is not None:
        where = f"The field is at {degrees(summary['lat'], summary['lon'])}"
    when = f"Flown on {flown}" if flown else "The footage gives no date"
    return f"{when}. {where}." + (f" Counted on {ended}." if ended else "")


def whereabouts(places: Listed) -> list[str]:
    """Say how to find each place on foot, as GPS cannot tell it from the next."""
    found = zip(places.row.tolist(), places.place.tolist(), places.end)
    return [f"row {row}, place {place} from the {end} end" for row, place, end in found]


def bare_area(area: dict[str, Any]) -> str:
    size = [f"{area[key]:,.0f} {unit}" for key, unit in (("places", "places"), ("area_m2", "m²")) if area[key]]
    return ", ".join([f"B{area['id']}: {BARE_KINDS[area['kind']]}", *size])


def beside_rows(area: dict[str, Any]) -> str:
    first, last = area["first_row"], area["last_row"]
    return "" if first is None else f"row {first}" if first == last else f"rows {first} to {last}"


def correction(made: dict[str, Any]) -> str:
    return CORRECTIONS[made["action"]].format(made["id"])


def _part(part: dict[str, Any]) -> str:
    stand = "" if part["stand_percent"] is None else f", a stand of {part['stand_percent']}%"
    audit = f", audited at {audited(part['audit'])}" if part.get("audit") else ""
    return f"{part['count']:,} plants{stand}{audit}{'' if part.get('reliable', True) else ' (NOT RELIABLE)'}"


def model_error(summary: dict[str, Any]) -> str:
    """Say what an audit found on this field, or else how wrong the model was on pictures that it never trained on."""
    if summary["audit"]:
        return (
            "In {cells_checked:,} random cells of this field (seed {seed}) a checker found {plants_checked:,} plants."
            " The count had {missed:,} too few in some and {extra:,} too many in others. So the ground seen holds"
            " about {estimate:,}, and from {low:,} to {high:,} at 95% confidence.".format(**summary["audit"])
        )
    trials = [
        "{set}: {relative_error:+.1%} ({missed} missed and {false} false of {plants})".format(**each)
        for each in summary["model"].get("unseen", [])
    ]
    if not trials:
        return "This model's error on unseen pictures has not been recorded. Check the close-ups."
    return (
        f"The model's count error on real photos that it never trained on: {'; '.join(trials)}."
        " It has not been measured on real drone video of tobacco. An audit of random cells measures it on this field."
    )


def closing(summary: dict[str, Any]) -> str:
    parts = summary["plots"] or summary["blocks"][: 20 * (len(summary["blocks"]) > 1)]
    rows = facts(summary) + [(part["name"], _part(part)) for part in parts]
    width = max((len(label) for label, _ in rows), default=0)
    lines = [headline(summary), *(f"  {label:{width}}  {value}" for label, value in rows)]
    lines += [f"Note: {warning}" for warning in summary["warnings"]]
    return "\n".join("".join(each if each.isprintable() else "?" for each in line) for line in lines)
