"""Between Python's values and the JSON that the native module takes and gives."""

import dataclasses
import json
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from ._errors import Cancelled, RelayError
from ._native import Handle

Arguments = Mapping[str, Any]
Answer = tuple[str, Handle | None]
Reply = TypeVar("Reply")

_MANY_DIGITS = re.compile("[0-9]{19}")


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        if value.tzinfo is None:
            raise ValueError("a time needs a zone")
        return value.isoformat()
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {name: field for name, field in vars(value).items() if field is not None}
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


def encode(arguments: Arguments) -> str:
    """An argument that is None is left out."""
    given = {name: value for name, value in arguments.items() if value is not None and name != "self"}
    try:
        return _to_json(given)
    except (TypeError, ValueError, RecursionError):
        # Again one by one, which is slower, to name the one that is wrong.
        return "{" + ",".join(_field(name, value) for name, value in given.items()) + "}"


def _field(name: str, value: object) -> str:
    try:
        return f'"{name}":{_to_json(value)}'
    except (TypeError, ValueError, RecursionError) as cause:
        error = {"code": "invalid", "message": f"{name} is wrong: {cause}", "field": name, "retryable": False}
        raise RelayError(error) from None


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
    if "error" in envelope:
        raise RelayError(envelope["error"])
    if "cancelled" in envelope:
        raise Cancelled()
    return None if envelope["ok"] is None else _reader(kind)(envelope["ok"])


def handle_of(answer: Answer) -> Handle:
    """The handle that an operation made, or else its error."""
    decode(answer, object)
    assert answer[1] is not None
    return answer[1]
