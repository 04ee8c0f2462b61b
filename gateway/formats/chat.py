"""OpenAI Chat Completions."""

from collections.abc import Hashable, Iterator

from gateway.formats.format import Annotations, Channel, Ending, Format, Link, Part, Piece, Stream
from gateway.formats.openai_parts import COMMON, GRAMMAR, JSON_FORMATS, JSON_SCHEMA, LOCATION, MODE
from gateway.schema import (
    ANSWER,
    AUDIO,
    FILE,
    IMAGE,
    JSON,
    OBJECT,
    PARTICIPANT,
    PROTOCOL,
    RESULT,
    SEALED,
    TEXT,
    THOUGHT,
    VIDEO,
    Json,
    Leaf,
    Mark,
    Shape,
    dig,
    objects,
)  # fmt: skip
from gateway.walker import tool_name


def _content(text: Leaf) -> Shape:
    return Shape(
        {
            "text": text,
            "refusal": TEXT,
            "image_url": Shape({"url": IMAGE, "detail": PROTOCOL}, string=IMAGE),
            "input_audio": Shape({"data": AUDIO, "format": PROTOCOL}, string=AUDIO),
            "file": Shape({"file_data file_id": FILE, "filename": TEXT}, string=FILE),
            "audio_url": AUDIO,  # this and the next are vLLM's
            "video_url": VIDEO,
            "prompt_cache_breakpoint cache_control": MODE,
        },
        string=text,
        stand_in="text",
    )


def _name(node: Json) -> object:
    return node.get("name")


FUNCTION_CALL = Shape({"name": PROTOCOL, "arguments": JSON}, tool=_name)
TOOL_CALL = Shape(
    {
        "id index": PROTOCOL,
        "function": FUNCTION_CALL,
        "custom": Shape({"name": PROTOCOL, "input": TEXT}, tool=_name),
    }
)
ANNOTATION = Shape({"url_citation": Shape({"title url": TEXT, "start_index end_index": PROTOCOL})})
# Reasoning as OpenRouter and LiteLLM return it. Only what is signed or encrypted must stay as it is.
REASONING = Shape(
    {"text thinking summary": THOUGHT},
    by=lambda node: "signed" if node.get("signature") else node.get("type"),
).when({"signed reasoning.encrypted redacted_thinking": SEALED})

MESSAGE = Shape(
    {
        "role tool_call_id": PROTOCOL,
        "name": PARTICIPANT,
        "content": _content(TEXT),
        "refusal reasoning reasoning_content": TEXT,
        "reasoning_details thinking_blocks": REASONING,
        "tool_calls": TOOL_CALL,
        "function_call": FUNCTION_CALL,
        "annotations": ANNOTATION,
        "audio": Shape({"id expires_at": PROTOCOL, "data": AUDIO, "transcript": TEXT}),
        "images": IMAGE,  # Ollama's and OpenRouter's
    },
    by=lambda message: message.get("role"),
).when(
    {
        "assistant": Shape({"content": _content(ANSWER)}, mark=Mark.ANNOTATED),
        "tool": {"content": _content(RESULT), "name": PROTOCOL},
        "function": {"content": _content(RESULT), "name": PROTOCOL},
    }
)

FUNCTION = Shape({"name strict": PROTOCOL, "description": TEXT, "parameters": OBJECT})
TOOL = Shape(
    {
        "function": FUNCTION,
        "custom": Shape({"name": PROTOCOL, "description": TEXT, "format": Shape({"grammar": GRAMMAR})}),
        "cache_control": MODE,
    }
)
TOOL_CHOICE = Shape(
    {"function custom": FUNCTION, "allowed_tools": Shape({"mode": PROTOCOL, "tools": TOOL})}, string=PROTOCOL
)

REQUEST = Shape(
    {
        "tools": TOOL,
        "functions": FUNCTION,
        "response_format": Shape({"json_schema": JSON_SCHEMA}),
        "messages": MESSAGE,
        "prediction": Shape({"content": _content(TEXT)}),
        "stop": TEXT,
        "tool_choice": TOOL_CHOICE,
        "function_call": Shape({"name": PROTOCOL}, string=PROTOCOL),
        "web_search_options": Shape(
            {"search_context_size": PROTOCOL, "user_location": Shape({"approximate": LOCATION})}
        ),
        "audio": Shape({"format": PROTOCOL, "voice": Shape({"id": PROTOCOL}, string=PROTOCOL)}),
        "logit_bias": SEALED,
        "n seed max_tokens max_completion_tokens frequency_penalty presence_penalty logprobs": PROTOCOL,
        "modalities reasoning_effort verbosity": PROTOCOL,
        **COMMON,
    }
)
# A reply's message is the assistant's, whether or not a server says so.
REPLY = Shape({"choices": Shape({"message": MESSAGE.variants["assistant"]}), "metadata": OBJECT})

_TEXTS = {"content": ANSWER, "refusal": TEXT, "reasoning": TEXT, "reasoning_content": TEXT}


def _parts(event: Json, notes: dict[Hashable, str]) -> Iterator[Part]:
    for choice in objects(event.get("choices")):
        index, delta = choice.get("index"), choice.get("delta")
        for field, value in delta.items() if isinstance(delta, dict) else ():
            if field in _TEXTS:
                yield Piece((index, field), choice["delta"], field, _TEXTS[field])
            elif field == "tool_calls":
                yield from _tool_call_pieces(index, value, notes)
            elif field == "annotations" and value:
                yield Annotations((index, "content"), value)
            elif field == "audio" and isinstance(value, dict):
                yield Piece((index, field), value, "transcript", TEXT)
            elif field == "function_call" and isinstance(value, dict):
                yield _call_piece((index, field), value, "arguments", JSON, notes)
        if choice.get("finish_reason"):
            yield Ending((index,))


def _tool_call_pieces(choice: Hashable, calls: object, notes: dict[Hashable, str]) -> Iterator[Piece]:
    for call in objects(calls):
        # Some servers give every call the same index, so a new id starts a new channel.
        place = (choice, "tool_calls", call.get("index"))
        notes[place] = call.get("id") or notes.get(place, "")
        for kind, field, leaf in (("function", "arguments", JSON), ("custom", "input", TEXT)):
            if isinstance(call.get(kind), dict):
                yield _call_piece((*place, notes[place], kind, field), call[kind], field, leaf, notes)


def _call_piece(channel: Channel, call: Json, field: str, leaf: Leaf, notes: dict[Hashable, str]) -> Piece:
    name, fragment = notes.get(channel, ""), call.get("name") or ""
    notes[channel] = name if fragment == name else name + fragment
    return Piece(channel, call, field, leaf, tool_name(notes[channel]))


def _carrier(latest: Json, channel: Channel, text: str) -> Json:
    delta: dict[Hashable, object]
    match channel[1:]:
        case ("tool_calls", index, _, kind, field):
            delta = {"tool_calls": [{"index": index, kind: {field: text}}]}
        case ("function_call",):
            delta = {"function_call": {"arguments": text}}
        case ("audio",):
            delta = {"audio": {"transcript": text}}
        case _:
            delta = {channel[1]: text}
    shell = {key: latest[key] for key in ("id", "object", "created", "model") if key in latest}
    return shell | {"choices": [{"index": channel[0], "delta": delta, "finish_reason": None}]}


def _links(request: Json) -> Iterator[Link]:
    for message in reversed(objects(request.get("messages"))):
        if spoken := dig(message, "audio", "id"):
            yield Link(str(spoken), "ignore", "messages.audio.id")
            break


def _issued(request: Json, reply: Json) -> Iterator[object]:
    for choice in objects(reply.get("choices")):
        if spoken := dig(choice.get("message") or choice.get("delta"), "audio", "id"):
            yield spoken


CHAT = Format(
    name="chat.completions",
    dialect="openai",
    routes=("POST /chat/completions",),
    request=REQUEST,
    reply=REPLY,
    stream=Stream(
        parts=_parts,
        carrier=_carrier,
        shape=Shape({"choices": Shape({"delta": Shape({"annotations": ANNOTATION})})}),
    ),
    history="messages",
    wants_json=lambda body: dig(body, "response_format", "type") in JSON_FORMATS,
    links=_links,
    issued=_issued,
)
