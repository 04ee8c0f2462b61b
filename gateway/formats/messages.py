"""Anthropic Messages."""

from collections.abc import Hashable, Iterator
from dataclasses import replace

from gateway.formats.format import Channel, Ending, Format, Link, Part, Piece, Stream, content_id
from gateway.formats.message_blocks import BLOCK, CACHE_CONTROL, CITATION, TOOL
from gateway.schema import ANSWER, IDENTIFIER, JSON, OBJECT, PROTOCOL, TEXT, Json, Rule, Shape, dig, objects
from gateway.walker import tool_name

THINKING_BINDING_BETA = "thinking-binding-controls-2026-08-01"

_OUTPUT_FORMAT = Shape({"schema": OBJECT})
_OUTPUT_CONFIG = Shape({"effort": PROTOCOL, "format": _OUTPUT_FORMAT})
_THINKING = Shape({"budget_tokens display": PROTOCOL})
_TOKEN = Shape({"token": PROTOCOL}, string=PROTOCOL)

REQUEST = Shape(
    {
        "tools": TOOL,
        "output_config": _OUTPUT_CONFIG,
        "output_format": _OUTPUT_FORMAT,
        "system": BLOCK,
        "messages": Shape({"role": PROTOCOL, "content": BLOCK, "output_config": _OUTPUT_CONFIG}),
        "stop_sequences": TEXT,
        "metadata": Shape({"user_id": IDENTIFIER}),
        "compaction": Shape({"instructions": TEXT}),
        "context_management": Shape(
            {"edits": Shape({"instructions": TEXT, "exclude_tools clear_tool_inputs": PROTOCOL})}
        ),
        "tool_choice": Shape({"name disable_parallel_tool_use": PROTOCOL}),
        "thinking": _THINKING,
        "cache_control": CACHE_CONTROL,
        "container": Shape(
            {"id": PROTOCOL, "skills": Shape({"skill_id version": PROTOCOL})}, string=PROTOCOL
        ),
        "mcp_servers": Shape(
            {
                "name url authorization_token": PROTOCOL,
                "tool_configuration": Shape({"allowed_tools": PROTOCOL}),
            }
        ),
        "fallbacks": Shape({"model": PROTOCOL, "output_config": _OUTPUT_CONFIG, "thinking": _THINKING}),
        "thread diagnostics": Shape({"previous_message_id": PROTOCOL}),
        "resumption fallback_credit_token": _TOKEN,
        "model max_tokens stream temperature top_p top_k service_tier inference_geo": PROTOCOL,
    }
)
_ENDING: dict[str, Rule] = {"stop_sequence": TEXT, "stop_details": Shape({"explanation": TEXT})}
MESSAGE = Shape({"content incomplete_content": BLOCK, **_ENDING})


def _parts(event: Json, tools: dict[Hashable, str]) -> Iterator[Part]:
    index, delta = event.get("index"), event.get("delta")
    if "content_block" in event and (name := dig(event, "content_block", "name")):
        tools[index] = name
    if isinstance(delta, dict):
        if (kind := delta.get("type")) == "text_delta":
            yield Piece((index, kind, "text"), delta, "text", ANSWER)
        elif kind == "input_json_delta":
            tool = tool_name(tools.get(index))
            yield Piece((index, kind, "partial_json"), delta, "partial_json", JSON, tool)
    if event.get("type") == "content_block_stop":
        yield Ending((index,))


def _carrier(latest: Json, channel: Channel, text: str) -> Json:
    _, kind, field = channel
    return latest | {"delta": {"type": kind, field: text}}


def _summaries(blocks: object) -> Iterator[str]:
    for block in objects(blocks):
        is_summary = block.get("type") in ("compaction", "compaction_delta")
        if is_summary and (name := content_id(block.get("encrypted_content") or block.get("content"))):
            yield name


def _links(request: Json) -> Iterator[Link]:
    if previous := dig(request, "thread", "previous_message_id"):
        yield Link(str(previous), "refuse", "thread.previous_message_id")
    for message in objects(request.get("messages")):
        yield from (Link(name, "ignore", "messages") for name in _summaries(message.get("content")))


def _issued(request: Json, reply: Json) -> Iterator[object]:
    if request.get("thread"):
        yield dig(reply.get("message", reply), "id")
    yield from _summaries(reply.get("content") or [reply.get("delta"), reply.get("content_block")])


def _drop_stale_thinking(request: Json, headers: dict[str, str]) -> None:
    """A thinking block's signature covers everything before it, so changed history invalidates it."""
    messages = [message for message in objects(request.get("messages")) if objects(message.get("content"))]
    if not any(_is_thinking(block) for message in messages for block in message["content"]):
        return
    if dig(request, "thinking", "type") in ("enabled", "adaptive"):
        request["thinking"]["block_binding"] = {"prefix_mismatch_behavior": "drop_block"}
        betas = headers.get("anthropic-beta", "")
        if THINKING_BINDING_BETA not in betas:
            headers["anthropic-beta"] = f"{betas},{THINKING_BINDING_BETA}".removeprefix(",")
        return
    # The provider refuses that setting when thinking is off, but accepts history with no thinking at all.
    for message in messages:
        message["content"] = [block for block in message["content"] if not _is_thinking(block)]


def _is_thinking(block: object) -> bool:
    return dig(block, "type") in ("thinking", "redacted_thinking")


MESSAGES = Format(
    name="messages",
    dialect="anthropic",
    routes=("POST /messages",),
    request=REQUEST,
    reply=MESSAGE,
    stream=Stream(
        parts=_parts,
        carrier=_carrier,
        shape=Shape(
            {"message": MESSAGE, "content_block": BLOCK, "delta": Shape({"citation": CITATION, **_ENDING})}
        ),
        last_events=frozenset({"message_stop", "error"}),
    ),
    history="messages",
    wants_json=lambda body: bool(dig(body, "output_config", "format") or body.get("output_format")),
    links=_links,
    issued=_issued,
    after_history_changed=_drop_stale_thinking,
)
FORMATS = (
    MESSAGES,
    replace(MESSAGES, name="messages.count_tokens", routes=("POST /messages/count_tokens",), reply=None),
)
