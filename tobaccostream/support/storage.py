"""Write files so that a crash or a full disk never leaves half of one."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import resources
from pathlib import Path

from tobaccostream.errors import InputError

LOCK_FILE = ".in-use"  # only on Windows, which cannot lock a folder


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
    return next(name for name in names if not os.path.lexists(name))


def new_folder(wanted: Path) -> Path:
    """Make and return a folder named as by `unused_folder`, which no other run has made first."""
    wanted.parent.mkdir(parents=True, exist_ok=True)
    while True:
        with suppress(FileExistsError):
            (folder := unused_folder(wanted)).mkdir()
            return folder


@contextmanager
def claimed(folder: Path, remedy: str) -> Iterator[None]:
    """Make the folder if need be, and keep other runs out of it. Raise InputError if it is in use or holds files."""
    require_empty(folder, remedy)
    with held(folder, remedy):
        require_empty(folder, remedy)  # a run may have ended in the meantime
        yield


@contextmanager
def held(folder: Path, remedy: str) -> Iterator[None]:
    """Do as `claimed` does, for a folder that may hold files."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = _locked(folder)
    except (BlockingIOError, FileExistsError) as error:
        raise InputError(f"{folder} is being written by another run. {remedy}") from error
    try:
        yield
    finally:
        os.close(lock)


def _locked(folder: Path) -> int:
    """Return a descriptor that holds the folder. However the process ends, the system lets go and leaves nothing."""
    if sys.platform == "win32":
        return os.open(folder / LOCK_FILE, os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
    import fcntl

    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(lock)
        raise
    except OSError:
        pass  # some network drives have no locks
    return lock


def require_empty(folder: Path, remedy: str) -> None:
    if folder.is_file():
        raise InputError(f"{folder} is a file, not a folder.")
    if folder.exists() and any(each.name != LOCK_FILE for each in folder.iterdir()):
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
