"""The two ways in which a job ends early through no fault of the code."""


class InputError(ValueError):
    """Something that the user can mend. The message names the place, the cause and the remedy."""


class Cancelled(Exception):
    """The user cancelled the job."""
