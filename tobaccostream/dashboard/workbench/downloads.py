"""A result's files, always with its latest figures, and under names that tell runs apart."""

import mimetypes
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from tobaccostream.dashboard import web
from tobaccostream.errors import InputError
from tobaccostream.outputs import archive
from tobaccostream.outputs import folder as result_folder
from tobaccostream.pipeline import editing
from tobaccostream.records import Survey

EVERYTHING = "all.zip"
NOT_OFFERED = (archive.CHANGES, result_folder.OUT_OF_DATE)
CHUNK_BYTES = 1 << 20


def listed(folder: Path, survey: Survey) -> list[str]:
    """Return the names that can be downloaded. A folder within is a zip."""
    made = _made_from(survey)
    others = [each.name + ".zip" * each.is_dir() for each in _entries(folder) if each.name not in made]
    return [*made, *others, EVERYTHING]


def name_for(folder: Path, survey: Survey, name: str) -> str:
    """Put the run's name and the time of its count in front, as two batches may each have a run of one name."""
    counted = (survey.run.counted_at or "")[:19].replace(":", "").replace("T", "-")
    return "-".join(filter(None, (folder.name, counted, Path(name).name)))


def file(folder: Path, request: Request) -> Response:
    """With `?open`, a page is shown rather than saved."""
    name, editor = request.path_params["name"], editing.editor(folder)
    survey = editor.current().survey
    saved_as = None if "open" in request.query_params else name_for(folder, survey, name)
    if name in _made_from(survey):
        kind = web.MEDIA_TYPES.get(Path(name).suffix) or mimetypes.guess_type(name)[0] or "application/octet-stream"
        return Response(_current(editor, [name])[name], media_type=kind, headers=_headers(saved_as))
    if name.endswith(".zip") and name in listed(folder, survey) and not (folder / name).exists():
        return StreamingResponse(_zipped(editor, name), media_type="application/zip", headers=_headers(saved_as))
    if name.split("/")[0] not in {each.name for each in _entries(folder)} or ".." in name.split("/"):
        raise HTTPException(404)
    return web.result_file(folder, name, saved_as)


def _made_from(survey: Survey) -> list[str]:
    return [*result_folder.names(survey), result_folder.SUMMARY, archive.NAME]


def _entries(folder: Path) -> list[Path]:
    """Return what the folder holds besides the files that are made from the survey."""
    passed_over = (*NOT_OFFERED, *result_folder.DERIVED, result_folder.SUMMARY, archive.NAME)
    return sorted(each for each in folder.iterdir() if each.name not in passed_over and _is_plain(each))


def _is_plain(path: Path) -> bool:
    return not path.name.startswith(".") and not path.is_symlink()


def _current(editor: editing.Editor, names: list[str] | None = None) -> dict[str, bytes]:
    """Read the files if they are up to date. Else make them: the folder may be read-only, or an earlier release's."""
    with suppress(InputError):
        editor.settle()
    survey = editor.current().survey
    with suppress(FileNotFoundError):  # a correction has just set it aside
        if not result_folder.is_behind(editor.path) and result_folder.is_of(survey, editor.path):
            return {name: (editor.path / name).read_bytes() for name in names or _made_from(survey)}
    made = result_folder.files(survey)
    if not made.keys() >= set(names or ()):
        raise HTTPException(404)
    return made


def _zipped(editor: editing.Editor, name: str) -> Iterator[bytes]:
    made = _current(editor) if name == EVERYTHING else {}
    chosen = [each for each in _entries(editor.path) if name in (EVERYTHING, f"{each.name}.zip")]
    paths = [path for each in chosen for path in (each, *sorted(each.rglob("*"))) if path.is_file() and _is_plain(path)]
    with tempfile.TemporaryFile() as scratch:
        with zipfile.ZipFile(scratch, "w", strict_timestamps=False) as packed:
            for own_name, data in made.items():
                packed.writestr(own_name, data, zipfile.ZIP_DEFLATED, 1)
            for path in paths:  # pictures and video, which are compressed already
                packed.write(path, path.relative_to(editor.path))
        scratch.seek(0)
        while chunk := scratch.read(CHUNK_BYTES):
            yield chunk


def _headers(saved_as: str | None) -> dict[str, str]:
    headers = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
    if saved_as:
        headers["Content-Disposition"] = f"attachment; filename*=utf-8''{quote(saved_as, errors='replace')}"
    return headers
