"""Reopen a stored result, correct it, or map it again."""

from pathlib import Path

from tobaccostream.errors import InputError
from tobaccostream.options import PathLike
from tobaccostream.outputs import archive, folder
from tobaccostream.records import Run, Survey
from tobaccostream.support.storage import typed_path


def reopen(path: PathLike) -> Survey:
    """Return the survey that a result folder holds, with its corrections."""
    from tobaccostream.agronomy.assessment import assess

    return assess(*archive.read(typed_path(path)))


def correct(path: Path, survey: Survey, run: Run) -> Survey:
    """Write every output again, with the corrections that `run` holds."""
    from tobaccostream.agronomy.assessment import assess

    corrected = assess(survey.field_map, run, survey.gallery)
    try:
        folder.write(corrected, path)
    except OSError as error:
        name = Path(error.filename or path).name
        raise InputError(
            f"Nothing was changed: {name} cannot be written ({error.strerror}). Is it open in Excel?"
        ) from error
    return corrected
