"""The error that is the user's to fix."""


class InputError(ValueError):
    """Bad input. The message names the cause and the fix; the command exits with 2."""
