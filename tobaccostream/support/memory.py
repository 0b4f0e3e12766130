"""Tell when memory has run out, which each library reports in its own way."""

import errno
import re

ADVICE = "Memory ran out. Close other programs and try again, or count fewer files at once."
_SIGNS = re.compile(
    r"bad.alloc|insufficient memory|out of memory|(failed to|cannot|can't|could not) allocate"  # OpenCV, OpenVINO
    r"|can't start new thread|failed to map segment|paging file is too small",  # Python, and loading a library
    re.IGNORECASE,
)


def ran_out(error: BaseException | None) -> bool:
    if error is None:
        return False
    named = isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM
    return named or bool(_SIGNS.search(str(error))) or ran_out(error.__cause__)
