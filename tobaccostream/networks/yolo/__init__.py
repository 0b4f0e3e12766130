"""The networks that are built on Ultralytics.

Ultralytics calls home, logs to stdout and changes process-wide settings as it is imported, so it is imported here,
once, with its switches set, and what it changed is put back.
"""

import os
import warnings
from unittest import mock

import cv2
import numpy as np
import platformdirs
import torch
from PIL import Image

_switches = {
    "YOLO_OFFLINE": "1",
    "YOLO_AUTOINSTALL": "0",
    "YOLO_VERBOSE": "0",
    "YOLO_CONFIG_DIR": platformdirs.user_cache_dir("tobaccostream", ensure_exists=True),
}
_threads = cv2.getNumThreads(), torch.get_num_threads()
with (
    mock.patch.dict(os.environ, _switches),
    mock.patch.object(Image, "open", Image.open),  # its stand-in tries to install a plug-in for any unreadable file
    mock.patch.object(torch, "save", torch.save),
    mock.patch.multiple(cv2, imread=cv2.imread, imwrite=cv2.imwrite, imshow=cv2.imshow),
    np.printoptions(),
    warnings.catch_warnings(),
):
    import ultralytics.nn.tasks  # noqa: F401
cv2.setNumThreads(_threads[0])
torch.set_num_threads(_threads[1])
torch.set_printoptions(profile="default")
