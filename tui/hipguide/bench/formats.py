"""Reading a stored file: a JSON object whose `format` says which version it is of."""

from pathlib import Path
from typing import TypeVar

import msgspec

T = TypeVar("T")


class _Versioned(msgspec.Struct):
    format: int


def read_versioned(path: Path, form: type[T], newest: int) -> T:
    """Whatever goes wrong is a ValueError, with words that can follow the file's name."""
    try:
        text = path.read_bytes().decode("utf-8-sig")
        if not text.strip():
            raise ValueError("the file is empty")
        if msgspec.json.decode(text, type=_Versioned).format > newest:
            raise ValueError("a newer hipguide wrote it")
        return msgspec.json.decode(text, type=form)
    except OSError as error:
        raise ValueError(error.strerror) from error
    except UnicodeDecodeError as error:
        raise ValueError("it is not UTF-8 text") from error
    except RecursionError as error:
        raise ValueError("it is nested too deeply") from error
