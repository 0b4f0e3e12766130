"""The first screen in a real browser: what it offers, uploads, and a folder of several surveys."""

import csv
import json
import re
from pathlib import Path

import shapely
from playwright.sync_api import expect

from tests.conftest import SAMPLE, ffmpeg, free_port, summary_in
from tests.dashboard.conftest import release
from tests.pipeline.test_batch import cut_off, flight, in_degrees
from tobaccostream.agronomy import corrections
from tobaccostream.dashboard import links
from tobaccostream.pipeline import stored

UPLOADS = "**/_stcore/upload_file/**"
AROUND_THE_SAMPLE = (-10, -10, 40, 40)  # metres


def start(page, kind, **fields):
    page.get_by_text(kind, exact=True).click()
    for label, value in fields.items():
        page.get_by_label(re.compile(f"^{label}")).and_(page.locator("input:not([type=radio])")).fill(str(value))
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")  # nothing moves
    page.get_by_role("button", name="Start counting").click()


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=name).click()
    return Path(download.value.path()).read_text(encoding="utf-8-sig")


def ended(page):
    """Wait for the result, and return its folder."""
    expect(page.get_by_role("button", name="Count another")).to_be_visible()
    return links.folder(re.search(r"run=([\w-]+)", page.url)[1])


def upload(name, data):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def kml(*box):
    ring = " ".join(f"{lon},{lat}" for lon, lat in shapely.get_coordinates(in_degrees(shapely.box(*box))))
    outline = f"<outerBoundaryIs><LinearRing><coordinates>{ring}</coordinates></LinearRing></outerBoundaryIs>"
    return f"<kml><Placemark><name>Li Wei</name><Polygon>{outline}</Polygon></Placemark></kml>".encode()


def test_a_double_click_counts_once_with_all_that_was_said(tab, home, tmp_path):
    ffmpeg("-i", SAMPLE, "-t", 2, "-c", "copy", clip := tmp_path / "clip.mp4")
    page = tab()
    page.get_by_text("File or folder", exact=True).click()
    page.get_by_role("textbox", name="Path of a video").fill(f'"{clip}"')
    page.get_by_text("Contract spacing, ground count").click()
    page.get_by_text("Model, device, mosaic").click()
    page.get_by_text("Also make a mosaic").click()
    page.get_by_text("Also make a video").click()
    for label, value in {"Row spacing": "110", "Plant spacing": "0.55", "Ground count": "200"}.items():
        page.get_by_role("spinbutton", name=label).fill(value)
    page.get_by_role("button", name="Start counting").click()
    expect(page.get_by_role("alert")).to_contain_text("The row spacing is in metres")

    page.get_by_role("spinbutton", name="Row spacing").fill("1.1")
    page.get_by_role("button", name="Start counting").dblclick(delay=60)
    folder = ended(page)
    summary = summary_in(folder)
    assert links.known() == [folder] and summary["complete"] and summary["expected"] == 200
    assert summary["contract_places"] and (folder / "mosaic.tif").exists() and (folder / "annotated.mp4").exists()


def test_start_waits_for_a_late_upload_and_each_file_finds_its_use(tab, home):
    page, held = tab(), []
    page.get_by_text("Small upload").click()
    picker = page.get_by_label("A short video").locator("input[type=file]")
    button = page.get_by_role("button", name="Start counting")

    page.route(UPLOADS, lambda route: route.fulfill(status=413), times=1)
    picker.set_input_files(upload("too-large.mp4", b"video"))
    expect(button).to_be_hidden()
    page.get_by_role("button", name="Remove too-large.mp4").click()

    picker.set_input_files([upload("north.mp4", SAMPLE.read_bytes()), upload("plot.kml", kml(*AROUND_THE_SAMPLE))])
    expect(page.get_by_role("button", name="Remove north.mp4")).to_be_visible()
    expect(page.get_by_role("button", name="Remove plot.kml")).to_be_visible()
    page.route(UPLOADS, lambda route: held.append(route))
    with page.expect_request(UPLOADS):
        picker.set_input_files(upload("DJI_0007.SRT", SAMPLE.with_suffix(".SRT").read_bytes()))
    expect(button).to_be_disabled()
    release(page, held)
    button.click()

    folder = ended(page)
    assert summary_in(folder)["on_earth"] and [plot["name"] for plot in summary_in(folder)["plots"]] == ["Li Wei"]
    assert all(Path(each).exists() for each in stored.reopen(folder).run.paths)  # an audit reads the footage again


def test_a_season_is_a_choice_or_a_batch_that_goes_on_after_a_restart(tab, dashboard, counted):
    flight("Li/a"), flight("Wu/b", 500, 30), flight("Wu/c", 503, 35), cut_off("Wu/c")
    plots = {"=Li": AROUND_THE_SAMPLE, "<b>Ma</b>": (2000, 0, 2020, 20)}
    features = [
        {"type": "Feature", "properties": {"name": name}, "geometry": in_degrees(shapely.box(*box)).__geo_interface__}
        for name, box in plots.items()
    ]
    Path("plots.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    page = tab()
    page.get_by_text("File or folder", exact=True).click()
    page.get_by_text("Boundary: count inside").click()
    start(page, "File or folder", Path="season", Or="plots.geojson")
    expect(page.get_by_role("heading", name="These are 2 surveys")).to_be_visible()
    expect(page.get_by_role("button", name="Count this one").last).to_be_disabled()  # it would pass for whole
    page.get_by_role("button", name="Count this one").first.click()
    assert summary_in(ended(page))["sources"] == ["a.mp4"]

    page.go_back()
    page.get_by_role("button", name="as a batch").dblclick(delay=60)
    expect(page.get_by_role("heading", name="Batch season-counts")).to_be_visible()
    dashboard.restart()
    page.reload()
    page.get_by_role("button", name="Go on counting").click()
    expect(page.get_by_role("button", name="Count new and changed flights")).to_be_visible()
    expect(page.get_by_role("table", name="Surveys")).to_contain_text("c.mp4 has no index")
    table = page.get_by_role("table", name="Plots")
    expect(table.get_by_role("row", name="<b>Ma</b>")).to_contain_text("Not surveyed")
    expect(table.get_by_role("row", name="=Li")).to_contain_text(str(counted[0].count))
    assert not Path("season-counts-2").exists()

    folder = Path("season-counts/Li_2026-06-12_a")
    survey = stored.reopen(folder)
    stored.correct(folder, survey, corrections.rejecting(survey, int(survey.plants.id[0])))
    page.reload()
    expect(table.get_by_role("row", name="=Li")).to_contain_text(str(survey.count - 1))
    text = downloaded(page, "plots.csv")
    assert text == Path("season-counts/plots.csv").read_text(encoding="utf-8-sig")
    assert [row["count"] for row in csv.DictReader(text.splitlines())] == [str(survey.count - 1), ""]


def test_errors_are_plain_sentences_without_passwords_or_flags(tab):
    page = tab()
    start(page, "File or folder", Path="![x](y) **absent**.mp4")
    expect(page.get_by_role("alert")).to_have_text("![x](y) **absent**.mp4 does not exist.")
    start(page, "Live address", Live=f"rtmp://me:hush-hush@127.0.0.1:{free_port()}/live/a")
    expect(page.get_by_text("choose “Drone pushes to me”")).to_be_visible()
    assert not re.search("hush|Traceback|--listen", page.locator("body").inner_text())
