"""What a router sees: the cost of a chat over HTTP, of open connections, and of many tokenizers."""

from bench.gateway import chats, connections, roster


def gateway(_models, texts, runs):
    """Uses the first corpus, and tokenizers of its own choice."""
    for part in (chats, connections, roster):
        part.measure(texts[0], runs)
