"""A gap is claimed only where the ground looks empty."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

import tobaccostream
from tests.agronomy.plantings import PX_PER_M, SIZE, block, map_of, outline
from tobaccostream import geometry
from tobaccostream.agronomy import assessment, corrections
from tobaccostream.outputs import folder, maps
from tobaccostream.outputs.album import Album
from tobaccostream.pipeline import surveying
from tobaccostream.records import Run

XY, ROW, PLACE = block()
SCATTERED = np.random.default_rng(0).random(len(XY)) * ((PLACE > 0) & (PLACE < 38))
DEAD = SCATTERED > 0.95
PLOT = [("plot", outline(0, 0, 22, 19.5))]


def pictures_of(field_map, plants, cast=(1, 1, 1), weedy=False):
    for seed, to_map in enumerate(field_map.views.to_map):
        mottling = np.random.default_rng(seed).normal(0, 4, (60, 60, 3))
        image = cv2.resize(np.add((95, 115, 135), mottling).astype(np.uint8), SIZE)
        for row in np.unique(ROW) if weedy else ():
            ends = geometry.project(np.linalg.inv(to_map), XY[row == ROW][[0, -1]]).round().astype(int).tolist()
            cv2.line(image, *ends, (80, 140, 120) if row % 3 == 0 else (88, 128, 127), round(0.3 * PX_PER_M))
        for centre in geometry.project(np.linalg.inv(to_map), plants).round().astype(int).tolist():
            cv2.circle(image, centre, round(0.15 * PX_PER_M), (70, 160, 110), -1)
        yield cv2.multiply(image, (*cast, 1))


def photographed(standing, counted, plots=(), cast=(1, 1, 1), weedy=False):
    """Return the survey of a field in which the detector found only some of the plants."""
    field_map, album = map_of(XY[counted], flown=(-4, -4, 26, 24)), Album()
    for image in pictures_of(field_map, XY[standing], cast, weedy):
        album.add(image[::2, ::2], image)
    return surveying.survey(field_map, Run(["flight"], plots=list(plots)), album)


@pytest.mark.parametrize("cast", [(1, 1, 1), (1.2, 0.85, 1.2)], ids=["true colour", "magenta"])
def test_plants_that_the_detector_missed_are_no_gaps_and_mark_the_count(cast):
    missed = (SCATTERED > 0.9) & ~DEAD
    survey = photographed(~DEAD, ~DEAD & ~missed, cast=cast)
    assert (len(survey.gaps), len(survey.green)) == pytest.approx((DEAD.sum(), missed.sum()), abs=2)
    assert "the detector is missing plants" in survey.summary["unreliable_because"][0]
    assert "count" in survey.summary["unreliable_figures"]

    Path("out").mkdir()
    folder.write(survey, Path("out"))
    assert tobaccostream.reopen("out").summary == survey.summary
    move = geometry.similarity(1, 0, (3, -2))
    moved = survey.field_map.moved(np.tile(move, (len(survey.field_map.shots), 1, 1)))
    assert len(assessment.assess(moved, survey.run, survey.gallery.moved(move)).green) == len(survey.green)
    filled = assessment.assess(survey.field_map, corrections.filling(survey, survey.green.id[0]), survey.gallery)
    assert (filled.count, len(filled.green)) == (survey.count + 1, len(survey.green) - 1)


def test_weeds_along_the_rows_are_not_taken_for_missed_plants_nor_do_they_hide_them():
    right = photographed(~DEAD, ~DEAD, weedy=True)
    assert right.reliable and len(right.gaps) == pytest.approx(DEAD.sum(), abs=2)
    short = photographed(~DEAD, SCATTERED < 0.9, weedy=True)
    assert "the detector is missing plants" in short.summary["unreliable_because"][0]


def test_bare_soil_is_gaps_also_at_the_end_of_a_row():
    dead = DEAD | ((ROW == 9) & (PLACE == 0))
    survey = photographed(~dead, ~dead)
    assert survey.reliable and len(survey.gaps) == dead.sum()
    assert (10, 1) in zip(survey.gaps.row, survey.gaps.place)


def test_an_end_of_the_plot_is_a_loss_only_if_it_is_bare():
    lost = photographed(PLACE < 26, PLACE < 26, PLOT).summary
    assert lost["stand_percent"] == pytest.approx(66.7, abs=1.5) and lost["reliable"]
    missed = photographed(PLACE >= 0, PLACE < 26, PLOT).summary
    assert (missed["bare_places"], missed["plots"][0]["reliable"]) == (0, False)
    assert missed["green_places"] == pytest.approx(260, rel=0.1)


def test_a_solid_row_of_real_leaves_and_a_real_bund_have_no_gaps(shared):
    leaves = tobaccostream.count(shared / "canopy/train/images/718_006.jpg")
    assert not len(leaves.gaps) and "green" in " ".join(leaves.summary["unreliable_because"])
    assert not tobaccostream.count(shared / "canopy/val/images/807_034.jpg").run.lookalikes
    bund = tobaccostream.count(shared / "mardan/val/images/35.jpg")
    assert not len(bund.gaps) and bund.reliable


@pytest.mark.parametrize("has_film", [True, False])
def test_a_faint_sighting_is_a_gap_only_if_it_is_an_empty_hole_in_film(has_film):
    is_faint = SCATTERED > 0.9
    field_map, album = map_of(XY, flown=(-4, -4, 26, 24)), Album()
    field_map = replace(field_map, plants=replace(field_map.plants, confidence=np.where(is_faint, 0.45, 0.8)))
    for to_map in field_map.views.to_map:
        image = np.full((*SIZE, 3), (95, 115, 135), np.uint8)
        centres = geometry.project(np.linalg.inv(to_map), XY).round().astype(np.int32)
        if has_film:
            cv2.polylines(image, list(centres.reshape(20, -1, 2)), False, (200, 200, 200), 48)
        for centre, is_dead in zip(centres.tolist(), DEAD):
            cv2.circle(image, centre, 9, (95, 115, 135) if is_dead else (70, 160, 110), -1)
        album.add(image[::2, ::2], image)
    survey = surveying.survey(field_map, Run(["flight"]), album)
    holes = DEAD.sum() * has_film
    assert (survey.count, len(survey.gaps) + len(survey.green)) == (780 - holes, holes)
    assert len(survey.gaps) >= 0.9 * holes
    assert assessment.assess(field_map, survey.run, survey.gallery).count == survey.count  # as when it is mapped again


def test_a_faint_tuft_in_the_scrub_beyond_a_row_is_no_plant_and_leaves_no_gap():
    tufts = XY[(PLACE == 38) & (ROW % 5 == 2)] + (0, 1.5)
    is_faint = np.r_[(PLACE == 38) | (SCATTERED > 0.9), np.ones(len(tufts), bool)]
    field_map, album = map_of(np.vstack([XY, tufts]), flown=(-4, -4, 26, 24)), Album()
    field_map = replace(field_map, plants=replace(field_map.plants, confidence=np.where(is_faint, 0.45, 0.8)))
    for from_map in np.linalg.inv(field_map.views.to_map):
        image = np.full((*SIZE, 3), (95, 115, 135), np.uint8)
        image[round(geometry.project(from_map, np.array([[0, 20.0]]))[0, 1]) :] = (30, 140, 60)
        for centre in geometry.project(from_map, XY).round().astype(int).tolist():
            cv2.circle(image, centre, 9, (70, 160, 110), -1)
        album.add(image[::2, ::2], image)
    survey = surveying.survey(field_map, Run(["flight"]), album)
    assert (survey.count, len(survey.gaps)) == (780, 0)


def test_the_map_shows_the_dead_end_of_a_boundary_that_is_given_later():
    first = photographed(PLACE < 20, PLACE < 20)
    later = assessment.assess(first.field_map, replace(first.run, plots=PLOT), first.gallery)
    image, view = maps.unlabelled(later)
    corners = geometry.project(view, np.array([[0, 0], [22, 19.5]]))
    assert (geometry.margin(corners, image.shape[1::-1]) > 0).all()
