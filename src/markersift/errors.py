"""The errors that a user can cause and mend."""

from collections.abc import Iterable

LACK_OF_MEMORY = "There is not enough memory. Use a computer with more, or less data."


class InputError(ValueError):
    """The data or an option cannot be used. The message names the cause.

    Attributes
    ----------
    option : str or None
        The keyword that mends it, such as "samples_in", so that a form can show the error beside its control.
    choices : tuple of str
        Values that the option could take here, where they are known.
    """

    def __init__(self, message: str, *, option: str | None = None, choices: Iterable[object] = ()) -> None:
        super().__init__(message)
        self.option = option
        self.choices = tuple(str(choice) for choice in choices)


class DivergenceError(InputError):
    """Training reached a loss that is not finite."""
