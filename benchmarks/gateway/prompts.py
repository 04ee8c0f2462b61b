"""Support-desk prose that never repeats, with a name, an address and a phone number in every 2 KB."""

import json
import random
from typing import Any

_SENTENCES = (
    "The order was placed last week and the parcel has still not left the warehouse.",
    "Please check whether the refund went to the original payment method or to store credit.",
    "Our records show {n} open tickets for this account, most of them about late deliveries.",
    "The customer says that the replacement part did not fit, and asks for the larger size instead.",
    "Summarise the thread in three sentences and suggest a polite answer that makes no promises.",
    "We restarted the export job, which processed {n} rows before it stopped with a timeout.",
    "If the warranty still applies, offer a free repair; otherwise quote the standard fee.",
    "The invoice lists two subscriptions, although one of them was cancelled in the spring.",
)
_FIRST_NAMES = ("Ines", "Tomas", "Margaret", "David", "Priya", "Jonas", "Elena", "Samuel")
_LAST_NAMES = ("Varga", "Brandt", "Okafor", "Miller", "Nair", "Lindqvist", "Rossi", "Carter")
_PARAGRAPH_BYTES = 2048

Message = dict[str, Any]

_random = random.Random(0)


def prose(size: int) -> str:
    return "".join(_paragraph() for _ in range(-(-size // _PARAGRAPH_BYTES)))[:size]


def _paragraph() -> str:
    first, last = _random.choice(_FIRST_NAMES), _random.choice(_LAST_NAMES)
    address = f"{first}.{last}{_random.randrange(10**6)}@example.org".lower()
    text = f"A message from {first} {last} ({address}, +1 415-555-01{_random.randrange(100):02}) follows."
    while len(text) < _PARAGRAPH_BYTES:
        text += " " + _random.choice(_SENTENCES).format(n=_random.randrange(2, 999))
    return text[: _PARAGRAPH_BYTES - 1] + "\n"


def first_address(text: str) -> str:
    return text[text.index("(") + 1 : text.index(",")]


def user(size: int) -> Message:
    return {"role": "user", "content": prose(size)}


def _answer(address: str) -> Message:
    text = f"I have written to {address} about order {_random.randrange(10**5)}, and will report back."
    return {"role": "assistant", "content": text}


def chat_turn(size: int, address: str) -> list[Message]:
    """The model's answer, and what the user says next."""
    return [_answer(address), user(size - 100)]


def tool_turn(size: int, address: str) -> list[Message]:
    """The model's answer with a call of a tool, and its result: the same prose, as tickets in JSON."""
    number = _random.randrange(10**5)
    function = {"name": "search_tickets", "arguments": json.dumps({"query": "late parcel", "after": number})}
    call = {"id": f"call_{number}", "type": "function", "function": function}
    lines = prose(size).replace(". ", ".\n").splitlines(keepends=True)
    tickets = [
        {"id": first, "status": "open", "text": "".join(lines[first : first + 3])}
        for first in range(0, len(lines), 3)
    ]
    while len(json.dumps(tickets)) > size - 200:
        tickets.pop()
    return [
        _answer(address) | {"tool_calls": [call]},
        {"role": "tool", "tool_call_id": call["id"], "content": json.dumps(tickets)},
    ]
