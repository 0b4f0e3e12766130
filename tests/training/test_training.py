import json
import re
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import tobaccostream
from tests.conftest import SAMPLE, SAMPLE_PLANTS
from tobaccostream.agronomy import corrections
from tobaccostream.cli import main
from tobaccostream.detection import catalogue
from tobaccostream.errors import InputError
from tobaccostream.geometry import boxes
from tobaccostream.geometry.neighbours import Neighbours
from tobaccostream.pipeline import stored
from tobaccostream.records import Detections
from tobaccostream.simulation import camera, field, sample
from tobaccostream.simulation.flight import Flight, Waypoint
from tobaccostream.training import datasets, metrics
from tobaccostream.training.batches import Share, batches
from tobaccostream.training.corruptions import CORRUPTIONS
from tobaccostream.training.labelled import Labelled
from tobaccostream.training.train import Recipe, train

SIZE = (512, 384)


@pytest.fixture(scope="module")
def pictures():
    planting = field.plant((30, 10), seed=5)
    drawn, made = field.draw(planting, 100, seed=5), []
    for number in range(5):
        flight = Flight([Waypoint(4 + 5.5 * number, 5, 4)], 1, SIZE)
        centres, px_per_m = flight.to_picture(0, planting.plants, 0.2)
        found = boxes.from_centres(centres, (planting.diameters * px_per_m * 0.9)[:, None]).round()
        made.append(Labelled(camera.picture(drawn, flight, 0), found, f"{number}.png").trimmed())
    return made


def coco(pictures):
    labels = [
        (n, box)
        for n, picture in enumerate(pictures)
        for box in np.c_[picture.boxes[:, :2], boxes.sides(picture.boxes)]
    ]
    return {
        "info": {},
        "images": [{"id": n, "file_name": p.name, "width": SIZE[0], "height": SIZE[1]} for n, p in enumerate(pictures)],
        "categories": [{"id": 1, "name": "tobacco"}],
        "annotations": [
            {"id": k + 1, "image_id": n, "category_id": 1, "bbox": box.tolist(), "area": 1, "iscrowd": 0}
            for k, (n, box) in enumerate(labels)
        ],
    }


def saved(pictures, form="yolo"):
    for folder in ("data/images", "data/labels"):
        Path(folder).mkdir(parents=True)
    for picture in pictures:
        cv2.imwrite(f"data/images/{picture.name}", picture.image)
        if form == "yolo":
            rows = np.c_[boxes.centres(picture.boxes), boxes.sides(picture.boxes)] / np.tile(SIZE, 2)
            np.savetxt(f"data/labels/{picture.name[:-4]}.txt", rows, "0 %.6f %.6f %.6f %.6f")
        elif form == "voc":
            corners = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>"
            objects = (
                f"<object><name>T</name><bndbox>{corners.format(*box)}</bndbox></object>"
                for box in picture.boxes.astype(int)
            )
            Path(f"data/images/{picture.name[:-4]}.xml").write_text(f"<annotation>{''.join(objects)}</annotation>")
    if form == "coco":
        Path("data/images/_annotations.coco.json").write_text(json.dumps(coco(pictures)))
    return Path("data")


@pytest.mark.parametrize("form", ["yolo", "voc", "coco"])
def test_each_label_format_gives_the_same_boxes(pictures, form):
    for read, written in zip(datasets.for_scoring(saved(pictures, form)), pictures, strict=True):
        assert read.boxes == pytest.approx(written.boxes, abs=1.01)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("labels/2.txt", "0 120 80 30 30", "outside the picture"),
        ("labels/2.txt", "1 0.5 0.5 0.1 0.1", "the class is 1"),
        ("labels/2.txt", "0 0.5 0.5 0.1", "four numbers"),
        ("labels/2.txt", "0 0,5 0,5 0,1 0,1", "0,5"),
        ("images/2.png", "no picture", "not a picture"),
    ],
)
def test_a_broken_dataset_names_the_file_before_training(pictures, capsys, name, text, cause):
    (saved(pictures) / name).write_text(text)
    assert main(["train", "data", "--out", "model"]) == 2 and not Path("model").exists()
    message = capsys.readouterr().err
    assert Path(name).name in message and cause in message


@pytest.mark.parametrize("form", ["yolo", "voc", "coco"])
def test_classes_are_picked_or_merged_by_name(pictures, form):
    data, total = saved(pictures, form), sum(len(picture.boxes) for picture in pictures)
    if form == "yolo":
        Path("data/labels/0.txt").write_text("1" + Path("data/labels/0.txt").read_text()[1:])
        Path("data/data.yaml").write_text("val: images\nnames: [T, Weed]")
    elif form == "voc":
        Path("data/images/0.xml").write_text(Path("data/images/0.xml").read_text().replace(">T<", ">Weed<", 1))
    else:
        table = coco(pictures) | {"categories": [{"id": 1, "name": "T"}, {"id": 2, "name": "Weed"}]}
        table["annotations"][0]["category_id"] = 2
        Path("data/images/_annotations.coco.json").write_text(json.dumps(table))
    for picked, labels in ((["t"], total - 1), (["weed"], 1), (["T", "Weed"], total), (["all"], total)):
        assert sum(len(picture.boxes) for picture in datasets.for_scoring(data, picked)) == labels
    for picked, cause in ((None, "--classes"), (["T", "wed"], "no class 'wed'")):
        with pytest.raises(InputError, match=cause):
            datasets.for_scoring(data, picked)


@pytest.mark.parametrize("form", ["yolo", "voc", "coco"])
def test_points_get_boxes_of_their_plants_size(pictures, form):
    points = [Labelled(each.image, np.tile(boxes.centres(each.boxes).round(), 2), each.name) for each in pictures]
    data = saved(points, form)
    for label in data.glob("labels/*.txt"):
        label.write_text(label.read_text().replace(" 0.000000 0.000000", ""))
    for read, true in zip(datasets.for_scoring(data), pictures, strict=True):
        assert np.mean(boxes.iou(read.boxes, true.boxes).diagonal() > 0.5) > 0.85


def test_a_training_that_makes_the_model_worse_keeps_the_old_one(pictures, counted, capsys):
    assert main(["train", str(saved(pictures)), "--steps", "2", "--rate", "3", "--out", "model"]) == 0
    said = capsys.readouterr().out
    assert re.search(r"before: mAP50 (0\.9|1\.0)", said) and "no better" in said
    assert tobaccostream.count(SAMPLE, model="model").count == pytest.approx(counted[0].count, abs=2)


def test_a_result_is_exported_as_a_dataset_with_its_corrections_in_every_picture(counted):
    folder = shutil.copytree(counted[1], Path("result"))
    survey = stored.correct(folder, counted[0], corrections.filling(counted[0], counted[0].gaps.id[0]))
    survey = stored.correct(folder, survey, corrections.rejecting(survey, survey.plants.id[100]))
    assert main(["export", "result", "--pictures", "99"]) == 0 and main(["export", "result", "--out", "result"]) == 2
    with pytest.raises(InputError, match="is a result"):
        datasets.for_training(folder)
    true_xy, tally = np.vstack([sample.planting().plants, sample.planting().gaps]), 0
    for picture in datasets.for_scoring(Path("result-labels")):
        frame = survey.field_map.shots[int(picture.name[-9:-4])].index
        landed = sample.FLIGHT.to_ground(frame, boxes.centres(picture.boxes), sample.FLIGHT.canopy_m)
        distance, nearest = (each[:, 0] for each in Neighbours(true_xy).nearest(landed))
        assert np.mean(distance < 0.15) > 0.9
        tally += np.bincount(nearest[distance < 0.15], minlength=len(true_xy))
    assert (tally[:SAMPLE_PLANTS] == 0).sum() == 1 and (tally[SAMPLE_PLANTS:] > 0).sum() == 1
    assert tally[SAMPLE_PLANTS:].max() > 1


def test_pictures_without_any_labels_are_refused(pictures):
    with pytest.raises(InputError, match=r"No labels .* 0\.png"):
        datasets.for_training(saved(pictures, "none"))


def test_pictures_without_a_label_file_are_named_and_an_unlabelled_folder_is_not_scored(pictures, capsys):
    shutil.copytree(saved(pictures) / "images", "data/unlabelled")
    Path("data/labels/3.txt").unlink()
    Path("data/labels/4.txt").write_text("")
    assert main(["evaluate", "data", "--json"]) == 0
    said, labels = capsys.readouterr(), sum(len(picture.boxes) for picture in pictures[:3])
    assert json.loads(said.out)["images"] == 5 and f"5 pictures with {labels} labels" in said.err
    assert "unlabelled" in said.err and "3.png" in said.err and "4.png" not in said.err
    assert main(["train", "data", "--steps", "1"]) == 0
    said = capsys.readouterr().err
    assert "taught as holding no tobacco" in said and "and 1 more" in said and "Training on 8 pictures" in said


def test_copies_of_one_picture_never_straddle_the_split(pictures):
    copies = [Labelled(p.image, p.boxes, f"{p.name[0]}_jpg.rf.{tag}.png") for p in pictures for tag in "abc"]
    dataset = datasets.for_training(saved(copies))
    kept, held = ({Path(p.name).name[0] for p in part} for part in (dataset.shares[0].pictures, dataset.held_out))
    assert len(held) == 1 and len(kept) == 4 and not kept & held


def test_augmentation_keeps_boxes_on_their_plants():
    image = np.zeros((400, 400, 3), np.uint8)
    centres = np.random.default_rng(0).permutation(np.mgrid[50:400:75, 50:400:75].reshape(2, -1).T)[:14]
    for centre in centres:
        cv2.circle(image, centre.tolist(), 15, (255, 255, 255), -1)
    picture = Labelled(image, boxes.from_centres(centres + 0.5, np.full(2, 31)))
    changed = [change(picture, np.random.default_rng(0)) for change in CORRUPTIONS.values()]
    assert all((each.image != image).any() for each in changed)
    for crop in changed + next(batches([Share([picture])], 0, 60, seed=0)):
        for x, y in boxes.centres(crop.boxes[boxes.diameters(crop.boxes) > 8]).astype(int):
            assert crop.image[y, x].mean() > np.quantile(crop.image.mean(2), 0.1) + 8


@pytest.mark.parametrize("seed", range(3))
def test_average_precision_is_cocos(pictures, seed):
    rng, found = np.random.default_rng(seed), []
    for picture in pictures:
        guesses = picture.boxes[rng.integers(len(picture.boxes), size=60)] + rng.normal(0, 2.5, (60, 4))
        found.append(Detections(guesses, rng.random(60)))
    truth = COCO()
    truth.dataset = coco(pictures)
    truth.createIndex()
    rows = [
        [n, *box[:2], *(box[2:] - box[:2]), c, 1] for n, f in enumerate(found) for box, c in zip(f.boxes, f.confidence)
    ]
    judge = COCOeval(truth, truth.loadRes(np.array(rows)), "bbox")
    judge.evaluate(), judge.accumulate(), judge.summarize()
    ours = metrics.scores([metrics.mark(each, each, picture.boxes) for each, picture in zip(found, pictures)])
    assert (ours["map50_95"], ours["map50"]) == pytest.approx(judge.stats[:2], abs=1e-4)


def test_evaluate_breaks_down_by_tags_and_corruptions(pictures, capsys):
    (saved(pictures) / "conditions.csv").write_text(
        "\ufeffImage;Terrain\r\n0.png;Hill\r\n1;hill\r\n2.PNG;plain\r\n;\r\n", "utf-8"
    )
    assert main(["evaluate", "data", "--json", "--robustness"]) == 0
    result = json.loads(capsys.readouterr().out)
    rows = {(row["kind"], row["condition"], row["pictures"]): row for row in result["conditions"]}
    assert result["map50"] > 0.85 and result["count"] == result["plants"] - result["missed"] + result["false"]
    assert rows["terrain", "hill", "real"]["images"] == 2 and rows["weather", "fog", "synthetic"]["images"] == 5
    assert result["parameters"] > 0 and main(["evaluate", "data"]) == 0


def test_a_stopped_training_resumes_and_its_model_counts(pictures, counted, monkeypatch):
    monkeypatch.setattr("tobaccostream.training.train.CHECKPOINT_S", 0)
    steps = train(saved(pictures), Path("model"), Recipe(steps=8), "cpu")
    assert [next(steps)["step"] for _ in range(5)] == [1, 2, 3, 4, 5]
    steps.close()
    assert [state["step"] for state in train(Path("data"), Path("model"), Recipe(), "cpu", resume=True)] == [6, 7, 8]
    assert {path.name for path in Path("model").iterdir()} >= {"model.onnx", "curves.png", "labels.png"}
    assert tobaccostream.count(SAMPLE, model="model").count == pytest.approx(counted[0].count, rel=0.05)


def test_a_papers_network_trains_from_scratch_within_a_time_budget(pictures):
    assert main(["train", str(saved(pictures[:2])), "--arch", "yolov8n+akconv+mlca", "--minutes", "0.02"]) == 0
    assert catalogue.facts(catalogue.locate("trained-model"))["architecture"] == "yolov8n+akconv+mlca"


@pytest.mark.parametrize("name", catalogue.shipped())
def test_grad_cam_is_hottest_on_the_plants(pictures, name):
    picture = pictures[0]
    cv2.imwrite("field.png", picture.image)
    assert main(["explain", "field.png", "--model", name]) == 0
    heat = cv2.resize(cv2.imread("field-gradcam.jpg"), SIZE).mean(2) - picture.image.mean(2) / 2
    x, y = boxes.centres(picture.boxes).astype(int).T
    assert heat[y, x].mean() > heat.mean() + 5


def test_export_writes_a_graph_that_counts(counted):
    assert main(["export", "--out", "copy.onnx"]) == 0 and main(["export", "--out", "copy.onnx"]) == 2
    shutil.copy(catalogue.locate(None), "copy.safetensors")
    assert tobaccostream.count(SAMPLE, model="copy.onnx").count == counted[0].count
