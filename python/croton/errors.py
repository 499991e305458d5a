"""The one exception that Croton raises."""


class CrotonError(Exception):
    """A fault in a model or in its data."""
