"""Conversations, and how they are rendered. The comments in proto/tokenfeed/v1/chat.proto specify each option."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from tokenfeed._choice import enum_value
from tokenfeed.v1 import chat_pb2, service_pb2


@dataclasses.dataclass(frozen=True)
class Chat:
    """A conversation's messages, with its tools and template variables. Each may also be a string of JSON.

    The messages may also be a `PromptCompletion` of two lists. When a `Chat` is given as `columns`, its fields are
    instead the keys under which each record has those values.
    """

    messages: Any
    tools: Sequence[Any] | None = None
    variables: Mapping[str, Any] | str | None = None


@dataclasses.dataclass(frozen=True, kw_only=True)
class ChatOptions:
    template_name: str | None = None
    template_source: str | None = None
    ending: Literal["generation_prompt", "continue_final_message"] | None = None
    loss: Literal["assistant", "last_exchange", "all"] = "assistant"
    dialect: Literal["openai"] | None = None
    untrusted_roles: Sequence[str] = ()
    max_tokens: int = 0
    now: int | None = None
    """For strftime_now, in seconds since 1970."""
    variables: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        if isinstance(self.untrusted_roles, str):
            raise TypeError(f"untrusted_roles is {self.untrusted_roles!r}, but must be a list")
        if self.template_name is not None and self.template_source is not None:
            raise ValueError("give template_name or template_source, not both")
        options_message(self)  # So that a bad option is reported where it was written.


@dataclasses.dataclass(frozen=True)
class RenderedChat:
    text: str
    trained: list[tuple[int, int]]
    """Each `text[start:end]` is trained on."""
    message_tokens: list[int]
    tokens: int
    dropped_messages: list[int]
    warnings: list[str]


def _plain(value: Any) -> Any:
    """Converts a value that JSON cannot hold to what a template would see of it in transformers."""
    if isinstance(value, Mapping):
        return dict(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "model_dump"):
        return value.model_dump()
    # pandas gives a list of messages or calls as an array of objects.
    if hasattr(value, "tolist") and (getattr(value, "ndim", 1) == 0 or getattr(value, "dtype", None) == "O"):
        return value.tolist()
    return f"<{type(value).__name__}>"  # An image, say, of which a template only asks whether it is there.


def to_json(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain)


def _schema_of(tool: Any) -> Any:
    if not callable(tool):
        return tool
    from transformers.utils import get_json_schema

    return get_json_schema(tool)


def is_message(value: object) -> bool:
    return isinstance(value, Mapping) or dataclasses.is_dataclass(value) or hasattr(value, "model_dump")


def chat_message(chat: Chat) -> chat_pb2.Chat:
    tools = chat.tools if chat.tools is None or isinstance(chat.tools, str) else list(map(_schema_of, chat.tools))
    return chat_pb2.Chat(
        messages_json=to_json(chat.messages), tools_json=to_json(tools), variables_json=to_json(chat.variables)
    )


def options_message(options: ChatOptions | None) -> chat_pb2.ChatOptions | None:
    if options is None:
        return None
    return chat_pb2.ChatOptions(
        template_name=options.template_name,
        template_source=options.template_source,
        ending=enum_value(chat_pb2.ChatEnding, "ending", options.ending),
        loss=enum_value(chat_pb2.ChatLoss, "loss", options.loss),
        dialect=enum_value(chat_pb2.ChatDialect, "dialect", options.dialect),
        untrusted_roles=options.untrusted_roles,
        max_tokens=options.max_tokens,
        now=options.now,
        variables_json=to_json(options.variables),
    )


def rendered_chat(message: service_pb2.RenderedChat) -> RenderedChat:
    return RenderedChat(
        text=message.text,
        trained=[(span.start, span.end) for span in message.trained],
        message_tokens=list(message.message_tokens),
        tokens=message.tokens,
        dropped_messages=list(message.dropped_messages),
        warnings=list(message.warnings),
    )
