"""The errors that reach a user. Each message names the cause and, where there is one, the fix."""

from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache

LOGGER = "hipguide"


class HipguideError(Exception):
    exit_status = 1


class UsageError(HipguideError, ValueError):
    """A wrong call: an unknown name, a malformed size, a value past a limit."""

    exit_status = 2


class UnavailableError(HipguideError):
    """The device or toolchain asked for is not there."""

    exit_status = 3


class KernelError(HipguideError):
    """A kernel did not compile, or went wrong while it ran."""


class CompileError(KernelError):
    pass


class EndlessKernelError(KernelError):
    pass


@cache
def warn_once(message: str) -> None:
    """Of trouble that stops nothing. It goes to standard error unless LOGGER has a handler."""
    import logging  # every command starts through this module, and few have anything to say

    logging.getLogger(LOGGER).warning(message.encode(errors="backslashreplace").decode())


def unknown(kind: str, name: str, choices: Iterable[str]) -> UsageError:
    """The error for a name that is not among `choices`, offering the nearest ones."""
    choices = list(choices)
    if near := get_close_matches(name, choices, n=3, cutoff=0.6):
        return UsageError(f"There is no {kind} {name!r}. Did you mean {either(near)}?")
    if len(choices) > 12:
        near = get_close_matches(name, choices, n=5, cutoff=0)
        return UsageError(f"There is no {kind} {name!r}. The nearest are {', '.join(near)}.")
    hint = f" Choose {either(choices)}." if choices else ""
    return UsageError(f"There is no {kind} {name!r}.{hint}")


def either(words: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
