"""Starts a server, streams a sample text through it as a remote worker would, and stops it.

usage: demo.py SERVER_PROGRAM TOKENIZER_SOURCE
"""

import contextlib
import socket
import subprocess
import sys
import textwrap
import urllib.request
from collections.abc import Iterator

import tokenfeed

SAMPLE = [
    "Text goes in.",
    "An input that is longer than a row is cut into windows, and each window shares tokens with the one before.",
    "Batches come out.",
    "No token is lost.",
    "Short inputs share a row.",
]
CHAT = [{"role": "user", "content": "What goes in?"}, {"role": "assistant", "content": "Text, and chats."}]
# For a tokenizer that has none of its own.
TEMPLATE = """\
{% for message in messages %}
{{ message.role }}: {{ message.content }}{{ eos_token if message.role == 'assistant' }}
{% endfor %}
{{ 'assistant:' if add_generation_prompt }}"""


def free_address() -> str:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


@contextlib.contextmanager
def server(program: str, source: str, metrics_address: str) -> Iterator[tokenfeed.Tokenizer]:
    """The tokenizer of a server that runs as long as the block."""
    address = free_address()
    command = [program, "serve", "--tokenizer", source, "--listen", address, "--metrics-listen", metrics_address]
    command.append("--allow-request-templates")
    with subprocess.Popen(command) as process, tokenfeed.Tokenizer(address, wait=1) as tokenizer:
        try:
            # The wait is short, so as to notice a server that could not load its tokenizer.
            while process.poll() is None:
                with contextlib.suppress(tokenfeed.Error):
                    tokenizer.count([])
                    break
            else:
                sys.exit(process.returncode)
            yield tokenizer
        finally:
            process.terminate()


def show_padded(tokenizer: tokenfeed.Tokenizer) -> None:
    print("\nA padded batch: rows of at most 12 tokens, with overflow windows that share 3\n")
    print("  input window  input_ids")
    for batch in tokenizer.stream(SAMPLE, tokenfeed.Collation(12, return_overflowing_tokens=True, stride=3)):
        for row, ids in enumerate(batch.input_ids):
            cells = " ".join(f"{token:{len(str(batch.input_ids.max()))}}" for token in ids)
            text = tokenizer.decode(ids[batch.attention_mask[row] == 1])
            print(f"  {batch.input_indices[row]:5} {batch.window_indices[row]:6}  {cells}  {text!r}")


def show_packed(tokenizer: tokenfeed.Tokenizer) -> None:
    print("\nThe same texts, packed into rows of 20 tokens\n")
    for batch in tokenizer.stream(SAMPLE, tokenfeed.Packing(20)):
        for row, ids in enumerate(batch.input_ids):
            sequences = [sequence for sequence in batch.unpack() if sequence.row == row]
            print("  input_ids", *ids)
            print(
                "  holds    ",
                ", ".join(f"input {it.input_index} at {it.span.start}:{it.span.stop}" for it in sequences),
            )
        print(f"\n  {len(batch.input_ids)} rows, {batch.efficiency:.0%} full")


def show_chat(tokenizer: tokenfeed.Tokenizer) -> None:
    print("\nA chat, with what is trained on in brackets\n")
    options = tokenfeed.ChatOptions(template_source=None if tokenizer.chat_templates else TEMPLATE)
    (chat,) = tokenizer.render_chats([CHAT], chat=options)
    text = chat.text
    for start, end in reversed(chat.trained):
        text = f"{text[:start]}⟦{text[start:end]}⟧{text[end:]}"
    print(textwrap.indent(text.rstrip(), "  "))
    print(f"\n  {chat.tokens} tokens; by message: {chat.message_tokens}")


def show_metrics(address: str) -> None:
    print("\nScraped from /metrics\n")
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for line in opener.open(f"http://{address}/metrics").read().decode().splitlines():
        if line.startswith("tokenfeed_") and "_total" in line and not line.endswith(" 0"):
            print(f"  {line}")


def main(program: str, source: str) -> None:
    metrics_address = free_address()
    with server(program, source, metrics_address) as tokenizer:
        show_padded(tokenizer)
        show_packed(tokenizer)
        show_chat(tokenizer)
        show_metrics(metrics_address)


if __name__ == "__main__":
    main(*sys.argv[1:])
