"""Exceptions for errors that the user can fix. Each message names the location, the cause and the remedy."""


class InputError(ValueError):
    """A text, a file or an argument is invalid. The message names the location, the cause and the remedy.

    Example:
        >>> import edusim
        >>> edusim.compare("She left.", "")
        Traceback (most recent call last):
        edusim.errors.InputError: the second text is empty. Provide non-empty text.
    """


class ModelError(InputError):
    """A model cannot be found, loaded or saved.

    Example:
        >>> import edusim
        >>> edusim.load(3)
        Traceback (most recent call last):
        edusim.errors.ModelError: The model has type int. Pass a bundled name or a directory path.
    """


class PairError(InputError):
    """The pair at `index` is invalid. A caller that knows the pairs' source can report `cause` with a line number."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(index, cause)
        self.index, self.cause = index, cause

    def __str__(self) -> str:
        return f"pairs[{self.index}]: {self.cause}"
