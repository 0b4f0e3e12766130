"""Put a failure in the user's words, for the command line and the dashboard alike."""

from tobaccostream.errors import InputError
from tobaccostream.support import memory


def explained(error: BaseException) -> str | None:
    """Return one line for an error that is not the program's own fault."""
    if isinstance(error, InputError):
        from tobaccostream.sources.addresses import without_secrets

        return without_secrets(str(error))
    if memory.ran_out(error):
        return memory.ADVICE
    if isinstance(error, OSError):
        return f"{error.filename or 'A file'} cannot be used: {error.strerror}."
    return None
