"""The one error that is the user's to fix."""


class UnusableInput(ValueError):
    """A file, id, setting or app that can't be used. Commands print it and exit 2."""
