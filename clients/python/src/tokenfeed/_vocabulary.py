"""What a tokenizer knows of its tokens, and the way from ids back to text."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, cast

from tokenfeed._connection import Connection
from tokenfeed._decode_stream import DecodeStream
from tokenfeed._inputs import id_list, plain_list
from tokenfeed._reporting import Error, printable
from tokenfeed.v1 import service_pb2

NAMED_TOKENS = ("bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token")


class _Derived:
    """A property without a setter, which a subclass's own attribute of that name may hide."""

    def __init__(self, get: Callable[["Vocabulary"], Any]) -> None:
        self._get = get

    def __get__(self, tokenizer: "Vocabulary | None", owner: type) -> Any:
        return self if tokenizer is None else self._get(tokenizer)


def _token_property(key: str) -> _Derived:
    return _Derived(lambda self: self._named_token(key))


def _id_property(key: str) -> _Derived:
    return _Derived(lambda self: self._named_id(key))


class Vocabulary:
    """The part of `Tokenizer` that takes no text."""

    _name: str
    _connection: Connection
    _pad_token_id: int | None = None
    """The id that the user assigned, which overrides the server's, or None."""
    _knows_stops = False

    bos_token, bos_token_id = _token_property("bos_token"), _id_property("bos_token")
    eos_token, eos_token_id = _token_property("eos_token"), _id_property("eos_token")
    unk_token, unk_token_id = _token_property("unk_token"), _id_property("unk_token")
    sep_token, sep_token_id = _token_property("sep_token"), _id_property("sep_token")
    cls_token, cls_token_id = _token_property("cls_token"), _id_property("cls_token")
    mask_token, mask_token_id = _token_property("mask_token"), _id_property("mask_token")

    @property
    def pad_token_id(self) -> int | None:
        """The padding token's id. Assigning it, or `pad_token`, affects later calls, and plans that set none."""
        return self._named_id("pad_token")

    @pad_token_id.setter
    def pad_token_id(self, token_id: int) -> None:
        if token_id is None or self.convert_ids_to_tokens(token_id) is None:
            raise ValueError(f"pad_token_id is {token_id}, but no token has that id")
        self._pad_token_id = int(token_id)

    @property
    def pad_token(self) -> str | None:
        return self._named_token("pad_token")

    @pad_token.setter
    def pad_token(self, token: str) -> None:
        if token not in self._ids:
            raise ValueError(
                f"pad_token is {token!r}, which is no token: add it to a transformers tokenizer, and serve that with "
                "Tokenizer.from_transformers"
            )
        self._pad_token_id = self._ids[token]

    @property
    def special_tokens_map(self) -> dict[str, str]:
        """The spelling of each token that has a name, such as "eos_token"."""
        tokens = {key: self._named_token(key) for key in (*NAMED_TOKENS, *sorted(self._info.named_tokens))}
        return {key: token for key, token in tokens.items() if token is not None}

    @property
    def all_special_ids(self) -> list[int]:
        """The ids that `skip_special_tokens` leaves out, in ascending order."""
        return sorted(self._info.special_tokens.values())

    @property
    def all_special_tokens(self) -> list[str]:
        return sorted(self._info.special_tokens, key=self._info.special_tokens.__getitem__)

    @property
    def vocab_size(self) -> int:
        """Added tokens included."""
        return self._info.vocab_size

    @property
    def fingerprint(self) -> str:
        """A digest of the tokenizer's files."""
        return self._info.fingerprint

    @property
    def chat_templates(self) -> dict[str, str]:
        """The digest of each chat template, by name."""
        return dict(self._info.chat_templates)

    def __len__(self) -> int:
        return self.vocab_size

    def __bool__(self) -> bool:
        return True  # Without asking the server for a length.

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_tokens", "_ids", "_live")}

    def get_vocab(self) -> dict[str, int]:
        return dict(self._ids)

    def convert_tokens_to_ids(self, tokens: str | Iterable[str]) -> Any:
        """An id for a token, or a list for a list. What is no token gets `unk_token_id`, which may be None."""
        if isinstance(tokens, str):
            return self._ids.get(tokens, self.unk_token_id)
        return list(map(self.convert_tokens_to_ids, tokens))

    def convert_ids_to_tokens(self, ids: Any, skip_special_tokens: bool = False) -> Any:
        """A token for an id, or a list for a list. An id that has no token gets None."""
        ids = plain_list(ids)
        skipped = set(self.all_special_ids if skip_special_tokens and not isinstance(ids, int) else ())
        known = self._tokens
        tokens = [known[each] or None if each < len(known) else None for each in id_list(ids) if each not in skipped]
        return tokens[0] if isinstance(ids, int) else tokens

    def decode(
        self, token_ids: Any, skip_special_tokens: bool = False, clean_up_tokenization_spaces: bool | None = None
    ) -> Any:
        """The text of an id or a list of ids, or a list of texts for a matrix. Spaces are never cleaned up."""
        _refuse_cleaning(clean_up_tokenization_spaces)
        ids = plain_list(token_ids)
        if isinstance(ids, list) and ids and not isinstance(plain_list(ids[0]), int):
            return self.batch_decode(ids, skip_special_tokens)
        return self.batch_decode([ids], skip_special_tokens)[0]

    def batch_decode(
        self,
        sequences: Iterable[Iterable[int]],
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
    ) -> list[str]:
        _refuse_cleaning(clean_up_tokenization_spaces)
        rows = plain_list(sequences)
        if len(rows) > 1 and isinstance(plain_list(rows[0]), int):  # transformers 4 and 5 differ on what this means.
            raise TypeError("batch_decode takes a list of sequences; for one sequence, use decode")
        request = service_pb2.DecodeRequest(tokenizer=self._name, skip_special_tokens=skip_special_tokens)
        for ids in rows:
            request.sequences.add(ids=id_list(ids))
        return list(service_pb2.DecodeResponse.FromString(self._connection.call("Decode", request)).texts)

    def decode_stream(
        self,
        prompt_ids: Iterable[int] = (),
        skip_special_tokens: bool = False,
        *,
        stop_strings: str | Iterable[str] = (),
        stop_ids: int | Iterable[int] = (),
    ) -> DecodeStream:
        """Decodes one sequence as it is generated.

        The prompt's text is not returned, but it decides such things as whether the first piece starts with a space.
        The text ends before the first stop string or stop id.
        """
        opening = service_pb2.DecodeStreamRequest(
            tokenizer=self._name,
            prompt_ids=id_list(prompt_ids),
            skip_special_tokens=skip_special_tokens,
            stop_strings=[stop_strings] if isinstance(stop_strings, str) else stop_strings,
            stop_ids=id_list(stop_ids),
        )
        if opening.stop_strings or opening.stop_ids:
            self._check_server_knows_stops()
        return DecodeStream(self._connection, opening)

    def _check_server_knows_stops(self) -> None:
        """Raises on a server too old for stops, which would ignore them. Such a server lacks Chunk too, so try that."""
        if not self._knows_stops:
            self._connection.call("Chunk", service_pb2.ChunkRequest(tokenizer=self._name, chunking={"max_tokens": 99}))
            self._knows_stops = True

    def _named_id(self, key: str) -> int | None:
        if key == "pad_token" and self._pad_token_id is not None:
            return self._pad_token_id
        field: Any = f"{key}_id"
        if field in self._info.DESCRIPTOR.fields_by_name:
            return getattr(self._info, field) if self._info.HasField(field) else None
        token = self._info.named_tokens.get(key)
        return None if token is None else self._ids.get(token)

    def _named_token(self, key: str) -> str | None:
        if (token_id := self._named_id(key)) is None:
            return None
        special = (token for token, its_id in self._info.special_tokens.items() if its_id == token_id)
        return next(special, None) or self._tokens[token_id]

    @functools.cached_property
    def _info(self) -> service_pb2.TokenizerInfo:
        reply = self._connection.call("ListTokenizers", service_pb2.ListTokenizersRequest())
        tokenizers = service_pb2.ListTokenizersResponse.FromString(reply).tokenizers
        for info in tokenizers:
            if self._name in ("", info.name):
                return cast(service_pb2.TokenizerInfo, info)
        names = ", ".join(info.name for info in tokenizers)
        raise Error(printable(f'no tokenizer is named "{self._name}"; this server has {names}'), "NOT_FOUND")

    @functools.cached_property
    def _tokens(self) -> Sequence[str]:
        reply = self._connection.call("ListTokens", service_pb2.ListTokensRequest(tokenizer=self._name))
        return list(service_pb2.ListTokensResponse.FromString(reply).tokens)

    @functools.cached_property
    def _ids(self) -> dict[str, int]:
        return {token: token_id for token_id, token in enumerate(self._tokens) if token}


def _refuse_cleaning(is_asked: bool | None) -> None:
    if is_asked:
        raise ValueError("clean_up_tokenization_spaces must be False: the text is given as it was decoded")
