from argparse import Namespace

from tobaccostream.detection import catalogue
from tobaccostream.outputs.album import jpeg
from tobaccostream.sources.photos import read_pixels
from tobaccostream.support.storage import new_file, typed_path
from tobaccostream.training.explanation import grad_cam


def run(arguments: Namespace) -> int:
    picture = typed_path(arguments.picture)
    path = new_file(arguments.out or f"{picture.stem}-gradcam.jpg")
    path.write_bytes(jpeg(grad_cam(read_pixels(picture), catalogue.locate(arguments.model)), 92))
    print(path)
    return 0
