"""What transformers means by the arguments of apply_chat_template."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from tokenfeed._batches import CollatedBatch
from tokenfeed._chat import Chat


def gather_chats(conversation: Any, tools: Any, variables: Mapping[str, Any]) -> tuple[list[Chat], bool]:
    """The chats, and whether they were given as a batch."""
    conversation = getattr(conversation, "messages", conversation)
    if isinstance(conversation, str | Mapping) or len(conversation) == 0:
        raise ValueError("conversation must be a list of messages, or a list of such lists, and not empty")
    batched = isinstance(conversation[0], list | tuple) or hasattr(conversation[0], "messages")
    conversations = [getattr(each, "messages", each) for each in conversation] if batched else [conversation]
    return [Chat(messages, tools, variables) for messages in conversations], batched


def resolve_ending(
    add_generation_prompt: bool, continue_final_message: bool | str
) -> Literal["generation_prompt", "continue_final_message"] | None:
    if not continue_final_message:
        return "generation_prompt" if add_generation_prompt else None
    if add_generation_prompt:
        raise ValueError("give add_generation_prompt or continue_final_message, not both")
    if continue_final_message not in (True, "content"):
        raise ValueError(f"continue_final_message is {continue_final_message!r}, but only 'content' can be continued")
    return "continue_final_message"


def roles_in(chats: Sequence[Chat]) -> list[str]:
    messages = (message for chat in chats for message in chat.messages)
    return sorted({str(each.get("role") if isinstance(each, Mapping) else each.role) for each in messages})


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from strings_in(item)


def replace_labels_by_masks(batch: CollatedBatch) -> None:
    def mask(labels: Any) -> Any:
        if isinstance(labels, list):
            return [mask(item) if isinstance(item, list) else int(item >= 0) for item in labels]
        return (labels >= 0).astype(np.int64) if isinstance(labels, np.ndarray) else (labels >= 0).long()

    batch["assistant_masks"] = mask(batch.pop("labels"))
