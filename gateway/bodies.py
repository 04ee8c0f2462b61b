"""Reading JSON that someone else wrote."""

import codecs
from typing import Any

import msgspec

from gateway.errors import bad_reply, invalid
from gateway.schema import Json
from maskgate.json_text import check_size
from maskgate.limits import MAX_JSON_VALUES

encode = msgspec.json.Encoder().encode
decode = msgspec.json.Decoder().decode


def parse_request(data: bytes, max_depth: int) -> Json:
    too_deep = f"The body is nested more than {max_depth} levels deep (MASKGATE_GATEWAY_MAX_DEPTH)."
    if len(data) > MAX_JSON_VALUES:
        check_size([data.decode("latin-1")])  # JSON's own syntax is ASCII
    try:
        body = decode(data.removeprefix(codecs.BOM_UTF8))
    except RecursionError:
        raise invalid(too_deep) from None
    except UnicodeDecodeError:
        raise invalid("The body is not valid UTF-8.") from None
    except msgspec.ValidationError:
        raise invalid("The body holds a number that is out of range.") from None
    except msgspec.DecodeError as error:
        raise invalid(f"The body is not valid JSON in UTF-8: {error}.") from None
    if not isinstance(body, dict):
        raise invalid("The body must be a JSON object.")
    if _is_deeper(body, max_depth):
        raise invalid(too_deep)
    return body


def parse_reply(data: bytes) -> Json:
    try:
        body = decode(data)
    except (ValueError, RecursionError, msgspec.DecodeError):
        raise bad_reply("something that is not JSON") from None
    if not isinstance(body, dict):
        raise bad_reply("JSON that is not an object")
    return body


def _is_deeper(body: Json, limit: int) -> bool:
    level: list[Any] = [body]
    for _ in range(limit):
        level = [
            child
            for node in level
            for child in (node.values() if type(node) is dict else node)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return False
    return True
