"""The figures of a comparison, for the field and for each plot, and how far to trust them."""

from typing import Any

import numpy as np
import shapely

from tobaccostream.agronomy.assessment import is_audited_ground
from tobaccostream.agronomy.change import judging
from tobaccostream.agronomy.change.settings import JUDGE, PAIR
from tobaccostream.records import Mark, Survey
from tobaccostream.records.comparison import CHANGES, DIED, NEW, NOT_SEEN, SURVIVED, Changes

FIGURES = ("change", "position", "stand_over_time")


def of(changes: Changes, still_bare: int) -> dict[str, Any]:
    """`still_bare` is the room that is left in the earlier day's bare areas, which list no places."""
    counts = {name.replace(" ", "_"): int((changes.change == name).sum()) for name in CHANGES}
    at_edge, growth = int(changes.is_at_edge.sum()), changes.growth[np.isfinite(changes.growth)]
    judged_survivors = counts["survived"] - at_edge
    return counts | {
        "survival_percent": percent(judged_survivors, judged_survivors + counts["died"]),
        "survived_at_edge": at_edge,
        "replaced": int(((changes.change == DIED) & (changes.later_id > 0)).sum()),
        "replanted_percent": percent(counts["new"], counts["new"] + counts["still_empty"] + still_bare),
        "still_bare_places": still_bare,
        "growth": round(float(np.median(growth)), 2) if len(growth) else None,
        "stunted": int(changes.is_stunted.sum()),
        "compared_percent": percent(len(changes) - counts["not_seen"], len(changes)),
    }


def percent(part: int, whole: int) -> float | None:
    return round(100 * part / whole, 1) if whole else None


def verdict(marks: list[Mark]) -> dict[str, Any]:
    return {
        "reliable": not marks,
        "unreliable_figures": [figure for figure in FIGURES if any(figure in mark.figures for mark in marks)],
        "unreliable_because": list(dict.fromkeys(mark.reason for mark in marks)),
    }


def said_of(summary: dict[str, Any], plot: str) -> dict[str, Any]:
    """Return what a summary says of one of its plots, or else of the whole."""
    return next((each for each in summary["plots"] if each["name"] == plot), summary)


def inherited(said: dict[str, Any], name: str) -> list[Mark]:
    """Carry over the marks of a count, or of one of its plots. A doubt of its metres is one of its positions too."""
    marked = set(said["unreliable_figures"])
    figures = ("change",) * bool(marked & {"count", "stand"}) + ("position",) * bool(marked & {"metres", "position"})
    return [Mark(f"The {name} count is not reliable. {reason}", figures) for reason in said["unreliable_because"]]


def of_the_match(changes: Changes) -> list[Mark]:
    is_earlier = (changes.earlier_id > 0) | (changes.earlier_gap > 0)
    unmatched = int(np.bincount(is_earlier[changes.why == judging.UNMATCHED], minlength=2).max())  # each day lists them
    compared = int((changes.change != NOT_SEEN).sum())
    if unmatched <= JUDGE.unmatched_allowed * (unmatched + compared):
        return []
    reason = (
        f"{unmatched:,} places could be a row or a plant off between the two days, so they are left out, and the"
        " figures are of the rest alone. Fly the whole field in one recording, with more overlap."
    )
    return [Mark(reason, ("change",))]


def of_the_reset(changes: Changes, later: Survey) -> list[Mark]:
    """A patch that died and was planted afresh matches nothing. Left out, it takes its deaths with it."""
    plants = later.plants + later.outside
    unmatched, survived = (
        plants.diameter[np.isin(plants.id, changes.later_id[chosen])]
        for chosen in (changes.why == judging.UNMATCHED, changes.change == SURVIVED)
    )
    allowed = max(JUDGE.deaths_in_doubt * (changes.change == DIED).sum(), PAIR.few_unproved)
    if not len(survived) or (young := (unmatched < JUDGE.young_width * np.median(survived)).sum()) <= allowed:
        return []
    if young < len(unmatched) / 2:  # any ground has some
        return []
    reason = (
        f"{young:,} small plants stand where the earlier ones cannot be recognised, so that ground may have died and"
        " been planted afresh. Its deaths are in no figure. Compare a flight from before the replanting."
    )
    return [Mark(reason, ("change",))]


def of_the_undecided(changes: Changes) -> list[Mark]:
    """Plants that are neither seen nor seen to be gone are more often dead, so survival comes out high."""
    reasons = [each.format("later") for each in (judging.GREEN, judging.SIGHTED, judging.COVERED)]
    plants = changes[changes.earlier_id > 0]
    undecided, decided = sum(int((plants.why == each).sum()) for each in reasons), int((plants.why == "").sum())
    if undecided <= max(JUDGE.undecided_allowed * (undecided + decided), JUDGE.few_undecided):
        return []
    reason = (
        f"The places of {undecided:,} earlier plants are green on the later day, with no plant counted, so they may be"
        " alive or dead. Check them on the later result's map, add the plants that it missed, and compare again."
    )
    return [Mark(reason, ("change",))]


def of_the_order(earlier: Survey, later: Survey, growth: float | None) -> list[Mark]:
    """The flights' times say which came first. Without them, only the plants' growth does."""
    first, second = _flown(earlier), _flown(later)
    if first and second and first > second:
        cause = f"The earlier result was flown on {first}, after the later one on {second}"
    elif not (first and second) and growth and growth < JUDGE.shrunk:
        cause = "The plants are smaller on the later day, and no dates prove that it is the later"
    else:
        return []
    reason = f"{cause}, so deaths and new plants may have changed places. Give the results in the order flown."
    return [Mark(reason, ("change",))]


def _flown(survey: Survey) -> str:
    """Return the time to the minute, by the drone's clock, or ""."""
    return (survey.run.flown_at or "")[:16].replace("T", " at ")


def of_the_audits(earlier: Survey, later: Survey, whole: dict[str, Any]) -> list[Mark]:
    """A count that is good enough in itself may miss as many plants as have died, or count as many weeds."""
    marks, plants = [], {"earlier": whole["survived"] + whole["died"], "later": whole["survived"] + whole["new"]}
    for survey, name, if_missed, if_extra in ((later, "later", "died", "new"), (earlier, "earlier", "new", "died")):
        if not (audit := survey.run.audit.get("figures")):
            continue
        audited = survey.count if is_audited_ground(survey.run) else survey.run.audit["drawn_on"]["count"]
        error = (audit["estimate"] / max(audited, 1) - 1) * plants[name]
        key, witnesses = (if_missed, audit["missed"]) if error > 0 else (if_extra, audit["extra"])
        if abs(error) > max(JUDGE.audit_share * whole[key], 1) and witnesses > 1:
            fault = f"misses about {error:,.0f} plants" if error > 0 else f"has about {-error:,.0f} plants too many"
            reason = (
                f"By its audit, the {name} count {fault} here, which may be among the {whole[key]:,} taken for"
                f" {'dead' if key == 'died' else key}. Teach the model this field (`tobaccostream train`), and count"
                " again."
            )
            marks.append(Mark(reason, ("change",)))
    return marks


def of_a_plot(name: str, own: dict[str, Any]) -> list[Mark]:
    if (own["compared_percent"] or 0) >= 100 * JUDGE.plot_compared:
        return []
    share = f"Only {own['compared_percent']:.0f}%" if own["compared_percent"] else "None"
    return [Mark(f"{share} of {name} was seen on both days. Fly all of it each time.", ("change",))]


def notes(earlier: Survey, later: Survey, changes: Changes, whole: dict[str, Any]) -> list[str]:
    said = []
    if np.array_equal(earlier.field_map.plants.box, later.field_map.plants.box):
        said.append("Both results are of the same footage, so they say nothing of what has changed in the field.")
    if not_seen := whole["not_seen"]:
        reasons, counts = np.unique(changes.why[changes.change == NOT_SEEN].astype(str), return_counts=True)
        listed = "; ".join(f"{reasons[each]}: {counts[each]:,}" for each in np.argsort(-counts, kind="stable"))
        said.append(f"{not_seen:,} {'place is' if not_seen == 1 else 'places are'} in none of the figures ({listed}).")
    if whole["growth"] and whole["growth"] < JUDGE.shrunk and _flown(earlier) and _flown(earlier) < _flown(later):
        said.append("The plants are smaller on the later day, as after hail.")
    set_back = int((changes.is_stunted & (changes.growth < JUDGE.stunted_growth * (whole["growth"] or 0))).sum())
    if set_back > max(JUDGE.many_stunted * whole["survived"], JUDGE.few_undecided):
        said.append(
            f"{set_back:,} survivors have fallen far behind their neighbours. If dead plants were replaced between the"
            " flights, up to so many more have died."
        )
    beyond = 0 if earlier.plots or later.plots else _on_new_ground(earlier, changes)
    if beyond > max(JUDGE.new_ground * whole["new"], JUDGE.few_undecided):
        said.append(
            f"{beyond:,} of the new plants stand beyond the earlier day's planting, and count as replanted. If they"
            " are another field's, give the boundary."
        )
    return said


def _on_new_ground(earlier: Survey, changes: Changes) -> int:
    planted = shapely.convex_hull(shapely.linestrings(earlier.plants.xy))
    xy = changes.earlier_xy[(changes.change == NEW) & (changes.earlier_gap == 0)]
    return int((~shapely.contains_xy(planted, xy)).sum())
