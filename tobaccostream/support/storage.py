"""Write files so that a crash or a full disk never leaves half of one."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources
from pathlib import Path

from tobaccostream.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path beside `path`, which takes its place only when the block ends well."""
    partial = path.with_name(f".{os.getpid()}-partial-{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def unused_folder(wanted: Path) -> Path:
    """Return `wanted`, or the first of `wanted-2`, `wanted-3`… that does not exist."""
    names = (wanted.with_name(f"{wanted.name}-{n}") if n > 1 else wanted for n in range(1, sys.maxsize))
    return next(name for name in names if not name.exists())


def require_empty(folder: Path, remedy: str) -> None:
    if folder.is_file():
        raise InputError(f"{folder} is a file, not a folder.")
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} already holds files. {remedy}")


def bundled(name: str) -> Path:
    """Return a data folder, which is inside the package once installed and beside it in a checkout."""
    package = Path(str(resources.files("tobaccostream")))
    return package / name if (package / name).is_dir() else package.parent / name


def typed_path(text: str | os.PathLike[str]) -> Path:
    """Return a path as people paste it: Windows' "Copy as path" adds quotes."""
    return Path(os.fspath(text).strip().strip('"')).expanduser()


def new_file(text: str) -> Path:
    path = typed_path(text)
    if path.exists():
        raise InputError(f"{path} already exists. Give another name with --out.")
    return path
