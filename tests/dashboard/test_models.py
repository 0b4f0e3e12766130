"""The Models page: its advice follows the scores, and its trials run apart from the server."""

import shutil
from pathlib import Path

import cv2
import pytest
from playwright.sync_api import expect

from tests.conftest import SAMPLE, wait_for
from tests.dashboard.conftest import GIVING_WAY_MS
from tobaccostream.dashboard import model_facts
from tobaccostream.detection import catalogue
from tobaccostream.sources.video import Video


def scores(missed, false, frames_per_s, gflops=8, conditions=()):
    result = {"images": 10, "plants": 1000, "missed": missed, "false": false, "frames_per_s": frames_per_s}
    return {"another farm (far)": result | {"gflops": gflops, "conditions": conditions}}


@pytest.mark.parametrize(
    ("other", "best", "because"),
    [
        (scores(92, 45, 20), "rosette", "3.0 times as fast"),  # a few mistakes fewer, which is chance
        (scores(92, 45, 65), "rosette", "no real difference"),  # and a little faster, which is chance too
        (scores(200, 90, 90, 2), "rosette", "clearly fewer mistakes than other"),
        (scores(30, 20, 10), "other", "clearly fewer mistakes than rosette"),
    ],
)
def test_the_advice_follows_the_scores_and_not_their_noise(other, best, because):
    verdict, *reasons = model_facts.advice({"rosette": scores(100, 50, 60, 3), "other": other})
    assert verdict == f"Choose {best}." and because in " ".join(reasons)


def test_a_plants_width_in_pixels_is_said_as_a_height():
    row = {"kind": "height", "condition": "plants 16 px wide", "pictures": "synthetic"}
    tallies = model_facts.by_condition(scores(0, 0, 1, 1, [row | {"plants": 100, "missed": 10, "false": 0}]))
    tally = tallies["Young plants from 21 m at 1080p, or 42 m at 4K (higher than advised)"]  # 0.25 m × 1,332 px ÷ 16 px
    assert tally.found == 0.9 and tally.margin == pytest.approx(0.06, abs=0.005)


def test_the_page_advises_scores_afresh_trains_and_explains_an_upload(tab, dashboard):
    page = tab("models")
    shipped = {name: catalogue.scores(catalogue.locate(name)) for name in catalogue.shipped()}
    expect(page.get_by_text(model_facts.advice(shipped)[0])).to_be_visible()
    expect(page.get_by_role("table", name="Heights")).to_contain_text("up to 12 m")

    Path("labelled").mkdir()
    frame = next(Video(SAMPLE).frames())
    cv2.imwrite("labelled/a.jpg", frame.render(frame.shot.size))
    page.get_by_text("Score on your labels").click()
    page.get_by_role("textbox", name="Path of a folder").fill("labelled")
    for _ in range(len(shipped) - 1):
        page.get_by_role("combobox", name="Models").press("Backspace")
    page.keyboard.press("Escape")
    for labels in (3, 5):
        Path("labelled/a.txt").write_text("".join(f"0 0.{number + 1} 0.5 0.02 0.03\n" for number in range(labels)))
        expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
        page.get_by_role("button", name="Score", exact=True).click()
        scored = f"Scored on 1 picture with {labels} labels"  # sought in the whole page, which a failure then shows
        expect(page.get_by_test_id("stMain")).to_contain_text(scored, timeout=GIVING_WAY_MS)
        row = page.get_by_role("table", name="Models").get_by_role("row").nth(1)
        expect(row).to_contain_text(f" for {labels}")

    page.get_by_text("Train on your labels").click()
    page.get_by_role("textbox", name="Path of a folder").fill("labelled")
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.get_by_text("Training on 1 picture with 5 labels")).to_be_visible(timeout=GIVING_WAY_MS)
    page.get_by_role("button", name="Stop").click()
    wait_for(lambda: not Path("labelled-model").exists(), GIVING_WAY_MS / 1000)  # half a model is not to be chosen

    Path("labelled-model").mkdir()
    for suffix in (".safetensors", ".onnx"):
        shutil.copy(catalogue.locate(None).with_suffix(suffix), Path("labelled-model/model").with_suffix(suffix))
    first = tab()
    first.get_by_text("Model, device").click()
    first.get_by_role("combobox", name="Model").click()
    expect(first.get_by_role("option", name="labelled-model")).to_be_visible()

    page.get_by_text("Where it looks").click()
    expect(page.get_by_role("button", name="Show Grad-CAM")).to_be_visible()
    page.locator("input[type=file]").set_input_files("labelled/a.jpg")
    expect(page.get_by_role("button", name="Remove a.jpg")).to_be_visible()
    page.get_by_role("button", name="Show Grad-CAM").click()
    expect(page.get_by_text("Grad-CAM of rosette")).to_be_visible(timeout=GIVING_WAY_MS)
    expect(page.get_by_role("img", name="Colour key")).to_be_visible()
    loaded = Path(f"/proc/{dashboard.process.pid}/maps")  # on Linux
    assert not loaded.exists() or "libtorch" not in loaded.read_text()
