"""Footage as it really comes must count as the clean file does."""

import shutil

import cv2
import numpy as np
import pytest
from PIL import Image

import tobaccostream
from tests.conftest import SAMPLE, ffmpeg
from tobaccostream.sources.video import Video

X264 = "-c:v libx264 -preset ultrafast -crf 22 -g 30"
FORMS = {
    "copy.MOV": "-c copy",
    "烟田 第一块.mkv": "-c copy",
    "copy.TS": "-c copy",
    "copy.avi": "-c copy",
    "motion-jpeg.avi": "-c:v mjpeg -q:v 4",
    "24.mp4": f"-r 24 {X264}",
    "120.mp4": f"-r 120 {X264}",
    "variable.mp4": f"-vf select=lt(mod(n\\,60)\\,30)+not(mod(n\\,4)) -fps_mode vfr {X264}",
    "open-gop.mp4": "-c:v libx264 -preset veryfast -bf 3 -g 40 -x264-params open-gop=1",
    "hlg.mp4": "-vf eq=gamma=1.3:saturation=0.7 -c:v libx265 -preset ultrafast -crf 22 -pix_fmt yuv420p10le -color_trc"
    " arib-std-b67 -colorspace bt2020nc -color_primaries bt2020 -r 15 -x265-params log-level=none",
    "flat-log.mp4": f"-vf eq=contrast=0.55:saturation=0.5:brightness=0.04 {X264}",
    "messenger.mp4": "-vf scale=848:-2 -c:v libx264 -preset veryfast -b:v 700k -g 250",
}


@pytest.mark.parametrize(("name", "arguments"), FORMS.items(), ids=list(FORMS))
def test_forms_of_the_sample(counted, tmp_path, name, arguments):
    ffmpeg("-i", SAMPLE, *arguments.split(), tmp_path / name)
    survey = tobaccostream.count(f'"{tmp_path / name}"')  # quoted, as Windows copies a path
    assert survey.count == pytest.approx(counted[0].count, rel=0.02) and survey.complete and survey.reliable


def test_squeezed_pixels_give_the_same_density(counted):
    ffmpeg("-i", SAMPLE, "-vf", "scale=960:720,setsar=4/3", *X264.split(), "squeezed.mp4")
    shutil.copy(SAMPLE.with_suffix(".SRT"), "squeezed.SRT")
    survey, clean = tobaccostream.count("squeezed.mp4"), counted[0]
    assert survey.count == pytest.approx(clean.count, rel=0.02) and survey.reliable
    assert survey.summary["plants_per_ha"] == pytest.approx(clean.summary["plants_per_ha"], rel=0.02)


def test_a_rotation_flag_is_applied(counted, tmp_path):
    ffmpeg("-i", SAMPLE, "-vf", "transpose=1", *X264.split(), "side.mp4")
    ffmpeg("-i", "side.mp4", "-c", "copy", "-metadata:s:v", "rotate=90", "flagged.mp4")
    ffmpeg("-i", "flagged.mp4", "-frames:v", 1, "upright.png")
    frame = next(Video(tmp_path / "flagged.mp4").frames())
    assert (
        frame.shot.size == (1280, 720) and cv2.absdiff(frame.render((1280, 720)), cv2.imread("upright.png")).mean() < 4
    )
    assert tobaccostream.count("flagged.mp4").count == pytest.approx(counted[0].count, rel=0.02)


def test_a_thumbnail_stream_first_with_audio_and_a_data_track(counted):
    ffmpeg("-i", SAMPLE, "-frames:v", 1, "-s", "1920x1080", "thumbnail.jpg")
    inputs = ["-i", "thumbnail.jpg", "-i", SAMPLE, "-f", "lavfi", "-t", 9, "-i", "sine"]
    ffmpeg(*inputs, "-map", 0, "-map", 1, "-map", 2, "-c:v", "copy", "-timecode", "00:00:00:00", "dji.mov")
    assert tobaccostream.count("dji.mov").count == counted[0].count


def test_a_screen_recording_with_controls_over_the_picture(counted):
    controls = np.zeros((720, 1560, 4), np.uint8)
    for place, text in (
        ((20, 40), "N Mode   In-Flight   RC 87%  GPS 21"),
        ((330, 690), "H 9.0m  D 14m  3.0m/s  1080/30"),
    ):
        cv2.putText(controls, text, place, cv2.FONT_HERSHEY_SIMPLEX, 1.1, (255, 255, 255, 255), 2)
    controls[560:710, 150:310] = (200, 215, 205, 255)
    cv2.circle(controls, (1370, 360), 38, (40, 40, 230, 255), -1)
    cv2.imwrite("controls.png", controls)
    ffmpeg(
        "-i", SAMPLE, "-i", "controls.png", "-filter_complex", "pad=1560:720:140:0,overlay", *X264.split(), "screen.mp4"
    )
    assert tobaccostream.count("screen.mp4").count == pytest.approx(counted[0].count, rel=0.02)


def test_a_card_copied_whole_does_not_count_its_proxies(counted, tmp_path):
    media = tmp_path / "card/DCIM/100MEDIA"
    (tmp_path / "card/MISC/THM").mkdir(parents=True)
    media.mkdir(parents=True)
    for name in ("DJI_0001.MP4", "DJI_0001.LRF", "._DJI_0001.MP4"):
        shutil.copy(SAMPLE, media / name)
    cv2.imwrite("card/MISC/THM/DJI_0001.jpg", np.zeros((90, 160, 3), np.uint8))
    survey = tobaccostream.count("card")
    assert (survey.count, survey.summary["sources"]) == (counted[0].count, ["DCIM/100MEDIA/DJI_0001.MP4"])


def test_a_photo_counts_alike_in_any_format_and_orientation():
    frame = next(Video(SAMPLE).frames())
    image, turned = Image.fromarray(frame.render(frame.shot.size)[..., ::-1]), Image.Exif()
    turned[274] = 6
    for name in ("plain.png", "照片.TIFF"):
        image.save(name)
    image.transpose(Image.Transpose.ROTATE_90).save("turned.JPG", quality=97, exif=turned)
    plain, *others = (tobaccostream.count(name) for name in ("plain.png", "照片.TIFF", "turned.JPG"))
    for other in others:
        assert other.count == pytest.approx(plain.count, rel=0.02) and other.field_map.shots[0].size == (1280, 720)
    assert plain.count > 50
