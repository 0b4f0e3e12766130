"""Plants added anywhere."""

import numpy as np
import pytest

from tests.agronomy.plantings import block, map_of, outline, surveyed
from tobaccostream import geometry
from tobaccostream.agronomy import assessment, corrections, sightings
from tobaccostream.errors import InputError
from tobaccostream.geometry import boxes


def added(survey, *where):
    return assessment.assess(survey.field_map, corrections.adding(survey, *where), survey.gallery)


def test_a_plant_added_in_a_gap_fills_it_and_one_between_the_rows_takes_no_place():
    xy = block()[0]
    survey = surveyed(map_of(np.delete(xy, 400, 0)))
    filled = added(survey, xy[400] + 0.05)
    assert (filled.count, len(survey.gaps), len(filled.gaps)) == (survey.count + 1, 1, 0)
    assert (filled.plants.row[-1], filled.plants.place[-1]) == (survey.gaps.row[0], survey.gaps.place[0])
    for beside in (xy[100] + (0.55, 0), xy[100] + (0.15, 0), xy[400] - 0.1):
        more = added(filled, beside)
        assert more.count == filled.count + 1 and more.plants.row[-1] == 0


def test_an_added_plant_belongs_to_the_plot_that_it_stands_in():
    survey = surveyed(map_of(block()[0]), {"A": outline(0, 0, 22, 19.5)})
    beyond = added(survey, (30, 10))
    assert (beyond.count, len(beyond.outside)) == (survey.count, 1)
    assert added(survey, (11, 10)).summary["plots"][0]["count"] == survey.count + 1


def test_the_first_plant_of_a_count_that_found_none_can_be_added():
    survey = surveyed(map_of(np.empty((0, 2)), (0, 0, 30, 30)))
    one = added(survey, (12, 14))
    assert added(one, (600, 600), 0).count == 2 and one.plants.xy[0] == pytest.approx((12, 14))


@pytest.mark.parametrize("where", [((500, 0),), ((np.nan, 0),), ((5, 5), 99), ((-40, 5), 0), (block()[0][7],)])
def test_no_plant_is_added_off_the_pictures_or_on_another(where):
    with pytest.raises(InputError):
        corrections.adding(surveyed(map_of(block()[0])), *where)


def test_a_pixel_of_any_look_lands_on_the_plant_that_it_shows(counted):
    field_map = counted[0].field_map
    for look in range(len(field_map.shots)):
        seen, found = sightings.detected_in(field_map, look)
        whole = np.flatnonzero(boxes.are_whole(found, field_map.shots[look].window_px))
        for row in whole[::20]:
            rejected = assessment.assess(field_map, corrections.rejecting(counted[0], seen.id[row]))
            again = corrections.adding(rejected, boxes.centres(found)[row] + 2, look).corrections[-1]
            assert np.hypot(*(again["xy"] - seen.xy[row])) < seen.diameter[row] / 4
            assert geometry.margin(boxes.centres(np.array([again["box"]])), field_map.shots[look].size) > 0
