"""The one error that a user can mend."""


class InputError(ValueError):
    """The input or the call cannot be used. The message names the cause in one sentence."""
