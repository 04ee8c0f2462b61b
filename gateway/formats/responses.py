"""OpenAI Responses, with the routes that read or add to what the provider stores."""

from collections.abc import Hashable, Iterator
from dataclasses import replace

from gateway.formats import response_items as items
from gateway.formats.format import Annotations, Channel, Ending, Format, Link, Part, Piece, Stream, content_id
from gateway.formats.openai_parts import COMMON, JSON_FORMATS
from gateway.formats.response_items import ITEM, PART, TOOL
from gateway.schema import ANSWER, JSON, OBJECT, PROTOCOL, TEXT, Json, Leaf, Shape, dig, objects
from gateway.walker import tool_name

_PROMPT = Shape({"id version": PROTOCOL, "variables": Shape(others=PART)})

REQUEST = Shape(
    {
        "tools": TOOL,
        "text": items.TEXT_OPTIONS,
        "instructions": TEXT,
        "prompt": _PROMPT,
        "input items": ITEM,
        "tool_choice": Shape({"name server_label mode": PROTOCOL, "tools": TOOL}, string=PROTOCOL),
        "reasoning": items.REASONING_OPTIONS,
        "conversation": Shape({"id": PROTOCOL}, string=PROTOCOL),
        "background_options": Shape({"continuation_id": PROTOCOL}),
        "storage_routing": Shape({"routing_key": PROTOCOL}),
        "previous_response_id background include max_output_tokens max_tool_calls truncation": PROTOCOL,
        "personality": TEXT,
        **COMMON,
    }
)
RESPONSE = Shape({"output instructions": ITEM, "prompt": _PROMPT, "metadata": OBJECT})

# For each kind of streamed text: what it is, and the field that numbers it within its item.
_DELTAS: dict[str, tuple[Leaf, str]] = {
    "response.output_text": (ANSWER, "content_index"),
    "response.refusal": (TEXT, "content_index"),
    "response.reasoning_text": (TEXT, "content_index"),
    "response.reasoning_summary_text": (TEXT, "summary_index"),
    "response.function_call_arguments": (JSON, ""),
    "response.mcp_call_arguments": (JSON, ""),
    "response.custom_tool_call_input": (TEXT, ""),
    "response.code_interpreter_call_code": (TEXT, ""),
    "response.shell_call_command": (TEXT, "command_index"),
    "response.shell_call_output_content": (TEXT, "command_index"),
    "response.audio.transcript": (TEXT, ""),
}
_WHOLE_TEXTS = ("text", "refusal", "arguments", "input", "code", "command")


def _channel(event: Json, kind: str) -> Channel:
    return event.get("output_index"), kind, event.get(_DELTAS[kind][1])


def _parts(event: Json, tools: dict[Hashable, str]) -> Iterator[Part]:
    kind, _, stage = str(event.get("type")).rpartition(".")
    index = event.get("output_index")
    if kind == "response.output_item" and isinstance(item := event.get("item"), dict):
        shape = ITEM.rule_for(item)
        if isinstance(shape, Shape) and shape.tool is not None:
            tools[index] = tool_name(shape.tool(item))
    if "annotation" in event:
        yield Annotations(_channel(event, "response.output_text"), [event["annotation"]])
    if stage == "done":
        yield Ending(_channel(event, kind) if kind in _DELTAS else (index,))
    if kind not in _DELTAS:
        return
    leaf, channel = _DELTAS[kind][0], _channel(event, kind)
    # Arguments whose item was never announced belong to no tool that a grant names.
    is_call = leaf is JSON or kind.endswith(("_call_input", "_call_command"))
    tool = tool_name(tools.get(index)) if is_call else None
    if stage != "delta":
        yield from (Piece(None, event, field, leaf, tool) for field in _WHOLE_TEXTS if field in event)
    elif isinstance(delta := event.get("delta"), dict):
        yield from (Piece((*channel, field), delta, field, leaf) for field in ("stdout", "stderr"))
    else:
        yield Piece(channel, event, "delta", leaf, tool)


def _carrier(latest: Json, channel: Channel, text: str) -> Json:
    # It repeats a sequence number: a new one would shift those by which a stream is resumed.
    delta = {channel[-1]: text} if isinstance(latest["delta"], dict) else text
    return latest | {"delta": delta} | ({"logprobs": []} if "logprobs" in latest else {})


def _summaries(listed: object) -> Iterator[str]:
    for item in objects(listed):
        if item.get("type") == "compaction" and (name := content_id(item.get("encrypted_content"))):
            yield name


def _links(request: Json) -> Iterator[Link]:
    if previous := request.get("previous_response_id"):
        yield Link(str(previous), "refuse", "previous_response_id")
    if conversation := dig(request, "conversation", "id") or request.get("conversation"):
        yield Link(str(conversation), "open", "conversation")
    yield from (Link(name, "ignore", "input") for name in _summaries(request.get("input")))
    for item in reversed(objects(request.get("input"))):
        # A reference may leave out its type.
        if item.get("id") and item.keys() <= {"id", "type"} and item.get("type") in (None, "item_reference"):
            yield Link(str(item["id"]), "ignore", "input")
            break


def _issued(request: Json, reply: Json) -> Iterator[object]:
    response = reply.get("response", reply)
    if request.get("store") is not False:
        yield dig(response, "id")
        yield from (item.get("id") for item in objects(dig(response, "output")))
    yield from _summaries(dig(response, "output"))


RESPONSES = Format(
    name="responses",
    dialect="openai",
    routes=("POST /responses",),
    request=REQUEST,
    reply=RESPONSE,
    stream=Stream(
        parts=_parts,
        carrier=_carrier,
        shape=Shape(
            {
                "response": RESPONSE,
                "item": ITEM,
                "part": PART,
                "annotation": items.ANNOTATION,
                "output": items.SHELL_OUTPUT,
            }
        ),
        last_events=frozenset({"response.completed", "response.incomplete", "response.failed", "error"}),
        repeats_text=True,
    ),
    history="input",
    author=items.author,
    wants_json=lambda body: dig(body.get("response", body), "text", "format", "type") in JSON_FORMATS,
    links=_links,
    issued=_issued,
)
_STORED = replace(RESPONSES, request=None, issued=lambda request, reply: ())
_ITEM_LIST = Shape({"data": ITEM})

FORMATS = (
    RESPONSES,
    replace(RESPONSES, name="responses.input_tokens", routes=("POST /responses/input_tokens",), reply=None),
    replace(RESPONSES, name="responses.compact", routes=("POST /responses/compact",)),
    replace(
        _STORED,
        name="responses.retrieve",
        routes=("GET /responses/{id}", "DELETE /responses/{id}", "POST /responses/{id}/cancel"),
    ),
    replace(
        _STORED, name="responses.input_items", routes=("GET /responses/{id}/input_items",), reply=_ITEM_LIST
    ),
    replace(
        RESPONSES,
        name="conversations",
        routes=("POST /conversations", "POST /conversations/{id}"),
        history="items",
    ),
    replace(
        _STORED,
        name="conversations.retrieve",
        routes=("GET /conversations/{id}", "DELETE /conversations/{id}"),
    ),
    replace(
        RESPONSES,
        name="conversations.items",
        routes=("POST /conversations/{id}/items",),
        history="items",
        reply=_ITEM_LIST,
    ),
    replace(
        _STORED, name="conversations.items.list", routes=("GET /conversations/{id}/items",), reply=_ITEM_LIST
    ),
)
