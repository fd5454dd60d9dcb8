"""One of a server's tokenizers."""

import functools
import os
import tempfile
from collections.abc import AsyncGenerator, AsyncIterable, Generator, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar

from tokenfeed import _chat_template, _chunks, _encoding, _snapshot, _transformers
from tokenfeed._batches import B, CollatedBatch, PackedBatch, TensorType, check_tensor_type, packed_batch
from tokenfeed._chat import Chat, ChatOptions, RenderedChat, options_message, rendered_chat
from tokenfeed._choice import check_choice
from tokenfeed._connection import Connection, Tls
from tokenfeed._inputs import Columns, Input, OnSkip, Segment, log_skip, to_messages, wants_labels
from tokenfeed._plans import Collation, Packing, Plan, Side, Truncation, check_packing
from tokenfeed._reporting import warn
from tokenfeed._settings import Settings
from tokenfeed._sidecar import Sidecar
from tokenfeed._stream import Inputs, Stream
from tokenfeed._tables import records_of
from tokenfeed._unlabelled import report_unlabelled
from tokenfeed._wire import serialize_inputs
from tokenfeed.v1 import encoding_pb2, service_pb2

T = TypeVar("T", bound="Tokenizer")


class Tokenizer(Settings):
    """A tokenizer on a server. It connects on first use, may be shared between threads, and pickles with its token.

    Calls raise `Error` when the server refuses them or stays away, and ValueError or TypeError for what cannot be sent.
    """

    _live: Any = None
    """The transformers tokenizer that it was made from, for a trainer to save."""

    def __init__(
        self,
        address: str | Sequence[str] | None = None,
        *,
        name: str = "",
        tls: Tls | None = None,
        token: str | None = None,
        wait: float = 60,
        timeout: float | None = None,
    ) -> None:
        """
        Args:
            address: "HOST:PORT" or "unix:PATH", or a list of replicas. Calls also take turns among the addresses of one
                host name. Default: TOKENFEED_SERVER in the process that calls, or else "127.0.0.1:50051".
            name: Which of the server's tokenizers. Default: its first.
            token: The content of the server's --token-file.
            wait: For how many seconds a call is retried while the server is starting, overloaded or away.
            timeout: The most seconds for each attempt at a call that is not a stream.
        """
        self._name = name
        self._connection = Connection(address, tls, token, wait, timeout)

    @classmethod
    def from_pretrained(
        cls: type[T], source: str | os.PathLike[str], *, revision: str | None = None, flags: Sequence[str] = ()
    ) -> T:
        """A tokenizer on a server of its own, which ends once nothing in this process uses it, or with the process.

        The process's workers share that server. Its data sets may be any paths of this machine, or s3:// URLs.

        Args:
            source: A Hugging Face Hub name, a folder or a file.
            revision: The Hub's branch, tag or commit.
            flags: Further flags of `tokenfeed serve`, such as "--threads=4".
        """
        if isinstance(flags, str):
            raise TypeError(f"flags is {flags!r}, but must be a list")
        path = Path(source).expanduser()
        where = str(path.absolute()) if path.exists() else os.fspath(source) + (f"@{revision}" if revision else "")
        sidecar = Sidecar.start(where, flags)
        tokenizer = cls(sidecar.address)
        tokenizer._connection.sidecar = sidecar
        tokenizer._take_sides_of_files()
        tokenizer._has_token_types()
        return tokenizer

    @classmethod
    def from_transformers(cls: type[T], tokenizer: Any, *, flags: Sequence[str] = ()) -> T:
        """As `from_pretrained`, for a transformers tokenizer as it is now, with its added tokens and chat template.

        Raises ValueError if the two differ on sample texts, as they would for a class with its own Python code.
        """
        with tempfile.TemporaryDirectory() as folder:
            _snapshot.write_folder(tokenizer, Path(folder))
            served = cls.from_pretrained(folder, flags=flags)
        _snapshot.check_agrees(tokenizer, served)
        served.padding_side, served.truncation_side = tokenizer.padding_side, tokenizer.truncation_side
        served.model_max_length = tokenizer.model_max_length
        served._live = tokenizer
        served._token_types = "token_type_ids" in tokenizer.model_input_names
        return served

    def close(self) -> None:
        """Ends open calls and frees the connections. A later call would connect again."""
        self._connection.close()

    def __enter__(self: T) -> T:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __call__(
        self,
        text: str | Chat | Sequence[str] | Sequence[Sequence[str]] | Sequence[Chat],
        text_pair: str | Sequence[str] | None = None,
        *,
        add_special_tokens: bool = True,
        split_special_tokens: bool = False,
        is_split_into_words: bool = False,
        padding: bool | Literal["longest", "max_length", "do_not_pad"] = False,
        truncation: bool | Truncation | Literal["do_not_truncate"] | None = None,
        max_length: int | None = None,
        stride: int = 0,
        pad_to_multiple_of: int | None = None,
        padding_side: Side | None = None,
        truncation_side: Side | None = None,
        return_tensors: TensorType | None = None,
        return_token_type_ids: bool | None = None,
        return_attention_mask: bool | None = None,
        return_overflowing_tokens: bool = False,
        return_special_tokens_mask: bool = False,
        return_offsets_mapping: bool = False,
        return_length: bool = False,
        return_labels: bool = False,
        chat: ChatOptions | None = None,
    ) -> CollatedBatch:
        """Tokenizes as the call of a transformers tokenizer does, with the same keys and values."""
        check_choice("return_tensors", return_tensors, [None, "np", "pt"])
        inputs, batched = _transformers.gather_inputs(text, text_pair, is_split_into_words)
        lengths = _transformers.resolve_lengths(padding, truncation, max_length, self.model_max_length)
        wants_origins = return_offsets_mapping or is_split_into_words
        wanted = (
            self._has_token_types() if return_token_type_ids is None else return_token_type_ids,
            return_attention_mask is not False,
            return_special_tokens_mask,
            return_offsets_mapping,
            return_labels,
            wants_origins,
            wants_origins,
        )
        call = _transformers.prepare_call(
            self._name,
            lengths,
            wanted,
            add_special_tokens,
            split_special_tokens,
            _transformers.plain_int(pad_to_multiple_of),
            self._pad_token_id,
            self._side("padding_side", padding_side, is_used=bool(lengths.padding)),
            self._side("truncation_side", truncation_side, is_used=bool(lengths.truncation)),
            return_overflowing_tokens,
            _transformers.plain_int(stride) or 0,
        )
        request = call.request
        if chat is not None:
            request += service_pb2.CollateRequest(options={"chat": options_message(chat)}).SerializeToString()
        request += serialize_inputs(inputs, labelled=return_labels)
        reply = service_pb2.CollateResponse.FromString(self._connection.exchange("Collate", request)).batch
        batch = _transformers.shape_reply(
            reply,
            call,
            batched=batched,
            return_tensors=return_tensors,
            return_length=return_length,
            return_overflowing_tokens=return_overflowing_tokens,
        )
        if return_labels:
            report_unlabelled(reply)
        return batch

    def encode(self, text: str | Sequence[str], text_pair: str | None = None, **options: Any) -> Any:
        """The ids alone: a list, or one tensor with `return_tensors`. It takes the options of a call."""
        return self(text, text_pair, return_token_type_ids=False, return_attention_mask=False, **options)["input_ids"]

    def tokenize(self, text: str, pair: str | None = None, add_special_tokens: bool = False) -> list[str]:
        """The spellings of a text's tokens."""
        (encoding,) = self.encodings([text if pair is None else (text, pair)], add_special_tokens=add_special_tokens)
        return encoding.tokens

    def apply_chat_template(
        self,
        conversation: Sequence[Any],
        tools: Sequence[Any] | None = None,
        documents: Sequence[Mapping[str, str]] | None = None,
        chat_template: str | None = None,
        add_generation_prompt: bool = False,
        continue_final_message: bool | str = False,
        tokenize: bool = True,
        sanitize_control_tokens: bool | None = None,
        padding: bool | Literal["longest", "max_length", "do_not_pad"] = False,
        truncation: bool = False,
        max_length: int | None = None,
        return_tensors: TensorType | None = None,
        return_dict: bool = True,
        return_assistant_tokens_mask: bool = False,
        tokenizer_kwargs: Mapping[str, Any] | None = None,
        *,
        padding_side: Side | None = None,
        untrusted_roles: Sequence[str] = (),
        loss: Literal["assistant", "last_exchange", "all"] = "assistant",
        dialect: Literal["openai"] | None = None,
        max_tokens: int = 0,
        now: int | None = None,
        **variables: Any,
    ) -> Any:
        """As in transformers, but the assistant mask needs no `{% generation %}` tags, and works with sanitizing."""
        if return_assistant_tokens_mask and not (tokenize and return_dict):
            raise ValueError("return_assistant_tokens_mask needs tokenize and return_dict")
        if (sanitize_control_tokens or untrusted_roles) and not tokenize:
            raise ValueError("only tokens can be protected, so sanitizing and untrusted_roles need tokenize")
        variables["documents"] = documents
        chats, batched = _chat_template.gather_chats(conversation, tools, variables)
        if sanitize_control_tokens:
            self._check_spell_no_marker([tools, {k: v for k, v in variables.items() if not k.endswith("_token")}])
            untrusted_roles = _chat_template.roles_in(chats)
        is_name = chat_template is not None and chat_template in self.chat_templates
        options = ChatOptions(
            template_name=chat_template if is_name else None,
            template_source=None if is_name else chat_template,
            ending=_chat_template.resolve_ending(add_generation_prompt, continue_final_message),
            untrusted_roles=untrusted_roles,
            loss=loss,
            dialect=dialect,
            max_tokens=max_tokens,
            now=now,
        )
        if not tokenize:
            texts = [rendered.text for rendered in self.render_chats(chats, chat=options)]
            return texts if batched else texts[0]
        more: dict[str, Any] = {"padding_side": padding_side, **(tokenizer_kwargs or {})}
        batch = self(
            chats if batched else chats[0],
            padding=padding,
            truncation=truncation,
            max_length=max_length,
            return_tensors=return_tensors,
            return_labels=return_assistant_tokens_mask,
            chat=options,
            **more,
        )
        if return_assistant_tokens_mask:
            _chat_template.replace_labels_by_masks(batch)
        return batch if return_dict else batch["input_ids"]

    def render_chats(
        self, inputs: Iterable[Input], *, chat: ChatOptions | None = None, columns: Columns = "messages"
    ) -> list[RenderedChat]:
        """Each chat's text, what of it is trained on, its messages' tokens, and its warnings."""
        plan = service_pb2.BatchPlan(options={"chat": options_message(chat)})
        request = service_pb2.RenderChatRequest(**self._request(inputs, plan, columns))
        reply = service_pb2.RenderChatResponse.FromString(self._connection.call("RenderChat", request))
        return list(map(rendered_chat, reply.chats))

    def encodings(
        self,
        inputs: Iterable[Input],
        *,
        max_length: int | None = None,
        stride: int = 0,
        truncation: Truncation = "longest_first",
        add_special_tokens: bool = True,
        chat: ChatOptions | None = None,
    ) -> list[_encoding.Encoding]:
        """Everything about each input's tokens. What does not fit `max_length` is in further windows."""
        plan = Collation(
            max_length,
            stride=stride,
            truncation=truncation,
            truncation_side=self.truncation_side,
            add_special_tokens=add_special_tokens,
            return_overflowing_tokens=True,
            chat=chat,
        )._message(self._name)
        plan.collation.unpadded.max_length = max_length or 0
        plan.options.fields[:] = _encoding.FIELDS
        request = service_pb2.EncodeRequest(**self._request(inputs, plan), collation=plan.collation)
        reply = service_pb2.EncodeResponse.FromString(self._connection.call("Encode", request))
        return [_encoding.from_message(encoding) for encoding in reply.encodings]

    def count(
        self, inputs: Iterable[Input], *, add_special_tokens: bool = True, chat: ChatOptions | None = None
    ) -> list[int]:
        """Each input's number of tokens."""
        options = encoding_pb2.EncodeOptions(add_special_tokens=add_special_tokens, chat=options_message(chat))
        request = service_pb2.CountTokensRequest(tokenizer=self._name, inputs=to_messages(inputs), options=options)
        return list(service_pb2.CountTokensResponse.FromString(self._connection.call("CountTokens", request)).counts)

    def chunk(
        self,
        texts: str | Iterable[str],
        max_tokens: int,
        *,
        overlap_tokens: int = 0,
        prefix: str = "",
        add_special_tokens: bool = True,
        return_tensors: TensorType | None = None,
    ) -> _chunks.Chunks:
        """Cuts documents into passages, each at the strongest boundary that leaves it at least half full.

        Args:
            max_tokens: The most that the prefix and a chunk's text give when tokenized alone, with special tokens.
            overlap_tokens: The most that a chunk shares with the one before it.
            prefix: What the model gets before each chunk, such as "passage: ".
            return_tensors: Also gives the model's inputs, as the result's `batch`.
        """
        check_choice("return_tensors", return_tensors, [None, "np", "pt"])
        if max_tokens > (self.model_max_length or max_tokens):
            warn(f"max_tokens is {max_tokens}, but the model takes at most {self.model_max_length}")
        options = service_pb2.ChunkRequest(
            tokenizer=self._name,
            options={"add_special_tokens": add_special_tokens},
            chunking={"max_tokens": max_tokens, "overlap_tokens": overlap_tokens, "prefix": prefix},
            tensors={"id_dtype": "DATA_TYPE_INT64"},
        )
        if return_tensors is not None:
            types = [encoding_pb2.FIELD_TYPE_IDS] if self._has_token_types() else []
            options.options.fields[:] = [encoding_pb2.FIELD_IDS, encoding_pb2.FIELD_ATTENTION_MASK, *types]
        return _chunks.cut(self._connection, options, texts, return_tensors)

    def pack(
        self,
        inputs: Iterable[Input],
        plan: Packing,
        *,
        columns: Columns = "text",
        return_tensors: TensorType = "np",
        on_skip: OnSkip = log_skip,
    ) -> PackedBatch:
        """All the inputs in one batch, whatever the plan's batch size."""
        check_packing(plan)
        if plan.skip_unlabelled:
            raise ValueError("pack() cannot skip_unlabelled: give the plan to stream() or to a data set")
        check_tensor_type(return_tensors)
        message = self._plan_message(plan)
        request = service_pb2.PackRequest(
            **self._request(inputs, message, columns),
            packing=message.packing,
            tensors=message.tensors,
            skip_bad_inputs=plan.skip_bad_inputs,
        )
        if any(each.HasField("pair") for each in request.inputs):
            self._check_plan_suits_pairs(plan)
        reply = service_pb2.PackResponse.FromString(self._connection.call("Pack", request))
        for skipped in reply.skipped:
            on_skip(skipped.index, skipped.reason)
        report_unlabelled(reply.batch)
        return packed_batch(reply.batch, return_tensors)

    def stream(
        self,
        inputs: Inputs,
        plan: Plan[B],
        *,
        columns: Columns = "text",
        return_tensors: TensorType = "np",
        lookahead: int = 1024,
        max_delay: float | None = None,
        on_skip: OnSkip = log_skip,
    ) -> Generator[B, None, None]:
        """Batches from any iterable of inputs, or from the Paths of Parquet files. Another thread reads the inputs.

        If the replica goes away, the stream carries on exactly, or raises `Error`.

        Args:
            plan: A `Collation` or a `Packing`.
            columns: Where a record has its input: a key, a tuple of two for a pair, or a `PromptCompletion`, `Chat`,
                `Words` or `TokenIds` of keys.
            lookahead: How many inputs the server may hold, to pack or group them better.
            max_delay: For inputs that may pause: the seconds after which what is held is sent in a short batch.
            on_skip: Takes the position of each input that is left out, and the reason. Default: logs a warning.
        """
        return self._stream(inputs, plan, columns, return_tensors, lookahead, max_delay, on_skip).batches()

    def astream(
        self,
        inputs: Inputs | AsyncIterable[Input],
        plan: Plan[B],
        *,
        columns: Columns = "text",
        return_tensors: TensorType = "np",
        lookahead: int = 1024,
        max_delay: float | None = None,
        on_skip: OnSkip = log_skip,
    ) -> AsyncGenerator[B, None]:
        """`stream` for asyncio. The inputs may also be asynchronous. `on_skip` is called outside the event loop."""
        return self._stream(inputs, plan, columns, return_tensors, lookahead, max_delay, on_skip).async_batches()

    def _check_spell_no_marker(self, values: Any) -> None:
        """Only messages can be untrusted, so anything else must be harmless as it is."""
        text = "\n".join(_chat_template.strings_in(values))
        if text:
            trusted, untrusted = self.encodings([text, [Segment(text, untrusted=True)]])
            if trusted.ids != untrusted.ids:
                raise ValueError("a tool, document or variable spells a control token, and cannot be sanitized")

    def _stream(
        self,
        inputs: Inputs | AsyncIterable[Input],
        plan: Plan[B],
        columns: Columns,
        return_tensors: TensorType,
        lookahead: int,
        max_delay: float | None,
        on_skip: OnSkip,
    ) -> Stream[B]:
        delay_ms = 0 if max_delay is None else max(1, round(max_delay * 1000))
        opening = service_pb2.StreamBatchesRequest(
            plan=self._plan_message(plan), lookahead=lookahead, max_delay_ms=delay_ms
        )
        on_pair = functools.partial(self._check_plan_suits_pairs, plan)
        return Stream(self._connection, inputs, opening, columns, return_tensors, on_skip, on_pair)

    def _request(
        self, inputs: Iterable[Input], plan: service_pb2.BatchPlan, columns: Columns = "text"
    ) -> dict[str, Any]:
        messages = to_messages(records_of(inputs, columns), columns, wants_labels(plan))
        return {"tokenizer": self._name, "inputs": messages, "options": plan.options}
