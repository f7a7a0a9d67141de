"""Between Python's values and the JSON that the native module takes and gives."""

import base64
import dataclasses
import json
import logging
import math
import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from datetime import datetime, timedelta
from enum import Enum
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin, get_type_hints
from uuid import UUID

from ._errors import Cancelled, Dropped, error_of, invalid
from ._native import Handle

Arguments = Mapping[str, Any]
Answer = tuple[str, Handle | None]
Reply = TypeVar("Reply")

Seconds = float | timedelta

simulated = ContextVar("simulated", default=False)
"""Whether this is an actor of a simulation, whose calls are cancelled only when it is dropped."""

_MANY_DIGITS = re.compile("[0-9]{19}")
_log = logging.getLogger(__package__)


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        if value.tzinfo is None:
            raise ValueError("a time needs a zone")
        return value.isoformat()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {name: field for name, field in vars(value).items() if field is not None}
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, UUID):
        return str(value)
    if isinstance(value, Enum):
        return value.value
    # A Pydantic model, known without importing Pydantic.
    if hasattr(type(value), "model_dump"):
        return getattr(value, "model_dump")(mode="json")  # noqa: B009
    if isinstance(value, Sequence) and not isinstance(value, bytes | bytearray | memoryview):
        return list(value)
    raise TypeError(f"JSON has no {type(value).__name__}")


def _exact_int(digits: str) -> None:
    if not -(2**63) <= int(digits) < 2**64:
        raise ValueError("an integer must fit in 64 bits; send a larger one as a string")


_encode = json.JSONEncoder(allow_nan=False, default=_plain, separators=(",", ":")).encode


def _to_json(value: object) -> str:
    text = _encode(value)
    if _MANY_DIGITS.search(text):
        json.loads(text, parse_int=_exact_int)
    return text


def _in_unit(name: str, span: timedelta) -> object:
    if name == "timeout":
        return span.total_seconds()
    for unit in ("seconds", "minutes"):
        if name.endswith(unit):
            return math.ceil(span / timedelta(**{unit: 1}))
    return span


def _attachment(given: object) -> object:
    if not isinstance(given, os.PathLike):
        return given
    return {"name": Path(given).name, "base64": base64.b64encode(Path(given).read_bytes()).decode()}


def encode(arguments: Arguments) -> str:
    """An argument that is None is left out."""
    given = {name: value for name, value in arguments.items() if value is not None and name != "self"}
    for name, value in given.items():
        if isinstance(value, timedelta):
            given[name] = _in_unit(name, value)
        elif name == "attachments" and isinstance(value, list | tuple):
            given[name] = [_attachment(each) for each in value]
    try:
        return _to_json(given)
    except (TypeError, ValueError, RecursionError):
        # Again one by one, which is slower, to name the one that is wrong.
        return "{" + ",".join(_field(name, value) for name, value in given.items()) + "}"


def _field(name: str, value: object) -> str:
    try:
        return f'"{name}":{_to_json(value)}'
    except (TypeError, ValueError, RecursionError) as cause:
        raise invalid(name, f"is wrong: {cause}") from None


def _unchanged(value: Any) -> Any:
    return value


@cache
def _reader(kind: Any) -> Callable[[Any], Any]:
    """What makes a value of this type from JSON that is not null."""
    if kind is datetime:
        return lambda text: datetime.fromisoformat(text.replace("Z", "+00:00"))
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        readers = {name: _reader(hint) for name, hint in get_type_hints(kind).items()}
        return lambda fields: kind(**{name: readers[name](it) for name, it in fields.items() if it is not None})
    choices = [choice for choice in get_args(kind) if choice is not type(None)]
    if get_origin(kind) is list:
        item = _reader(choices[0])
        return lambda items: [item(each) for each in items]
    if type(None) in get_args(kind) and len(choices) == 1:
        return _reader(choices[0])
    if get_origin(kind) is not dict and choices and all(map(dataclasses.is_dataclass, choices)):
        by_tag = {get_args(get_type_hints(choice)["type"])[0]: _reader(choice) for choice in choices}
        return lambda fields: by_tag[fields["type"]](fields)
    return _unchanged


def decode(answer: Answer, kind: Any) -> Any:
    """The value in an answer, as this type, or else its error."""
    envelope = json.loads(answer[0])
    for level, line in envelope.get("log", ()):
        _log.log(logging.getLevelName(level), "%s", line)
    if "error" in envelope:
        raise error_of(envelope["error"])
    if "cancelled" in envelope:
        raise Dropped() if simulated.get() else Cancelled()
    return None if envelope["ok"] is None else _reader(kind)(envelope["ok"])


def made(answer: Answer, kind: Any) -> tuple[Handle, Any]:
    """The handle that an operation made and its value, or else its error."""
    value = decode(answer, kind)
    assert answer[1] is not None
    return answer[1], value


def handle_of(answer: Answer) -> Handle:
    return made(answer, object)[0]


def exact(span: Seconds) -> float:
    """A span with its fraction, which a command's own fields round up."""
    return span.total_seconds() if isinstance(span, timedelta) else span
