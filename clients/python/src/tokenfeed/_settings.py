"""The attributes of a tokenizer that may be assigned, and how they reach calls and plans."""

import dataclasses
from typing import TYPE_CHECKING, Any, cast

from tokenfeed._batches import B
from tokenfeed._choice import check_choice
from tokenfeed._defaults import Default
from tokenfeed._plans import Collation, Plan, Side
from tokenfeed._reporting import warn
from tokenfeed._vocabulary import NAMED_TOKENS, Vocabulary
from tokenfeed.v1 import collation_pb2, service_pb2

_ASSIGNABLE = ("padding_side", "truncation_side", "model_max_length", "pad_token", "pad_token_id")
# The other attributes by which a transformers tokenizer is changed.
_FIXED = {
    *NAMED_TOKENS, *(f"{key}_id" for key in NAMED_TOKENS), "add_bos_token", "add_eos_token", "add_prefix_space",
    "additional_special_tokens", "chat_template", "clean_up_tokenization_spaces", "do_lower_case",
    "extra_special_tokens", "legacy", "model_input_names", "split_special_tokens", "src_lang", "tgt_lang",
}  # fmt: skip


class Settings(Vocabulary):
    """The part of `Tokenizer` that holds its assignable settings.

    With a private server, the sides and `token_type_ids` default to what transformers would use. With a server at an
    address, both sides default to "right" and plans leave out `token_type_ids`, with a warning where that differs.
    """

    _padding_side: Side | None = None
    _truncation_side: Side | None = None
    _model_max_length: int | None = None
    _token_types: bool | None = None

    @property
    def padding_side(self) -> Side:
        """For calls and plans that name no side. It may be assigned."""
        return self._padding_side or "right"

    @padding_side.setter
    def padding_side(self, side: Side) -> None:
        check_choice("padding_side", side, ["right", "left"])
        self._padding_side = side

    @property
    def truncation_side(self) -> Side:
        """For calls and plans that name no side. It may be assigned."""
        return self._truncation_side or "right"

    @truncation_side.setter
    def truncation_side(self, side: Side) -> None:
        check_choice("truncation_side", side, ["right", "left"])
        self._truncation_side = side

    @property
    def model_max_length(self) -> int | None:
        """The `max_length` of a call that truncates or pads without one. It may be assigned."""
        length = self._model_max_length or self._info.model_max_length
        return length if 0 < length < 2**32 else None  # transformers spells "none" as 1e30.

    @model_max_length.setter
    def model_max_length(self, length: int) -> None:
        if length is None or length < 1:
            raise ValueError(f"model_max_length is {length}, but must be positive")
        self._model_max_length = int(length)

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_") and name not in _ASSIGNABLE:
            is_subclass = type(self).__module__ != "tokenfeed._tokenizer"  # It may have attributes of its own.
            if name in _FIXED and not is_subclass:
                raise AttributeError(
                    f"{name} cannot be assigned, as the server has the tokenizer: assign it on a transformers "
                    f"tokenizer, and serve that with Tokenizer.from_transformers. These can: {', '.join(_ASSIGNABLE)}"
                )
            if name in _FIXED or not (is_subclass or hasattr(type(self), name)):
                warn(f"a tokenizer has no setting {name!r}, so assigning it changes no result")
        super().__setattr__(name, value)

    if not TYPE_CHECKING:  # Otherwise type checkers would accept any attribute name.

        def __getattr__(self, name: str) -> Any:
            if name in ("add_special_tokens", "add_tokens", "chat_template", "pad", "save_pretrained"):
                raise AttributeError(
                    f"only a transformers tokenizer has {name}: use it there, and serve that tokenizer with "
                    "Tokenizer.from_transformers"
                )
            return super().__getattribute__(name)

    def _take_sides_of_files(self) -> None:
        for name in ("padding_side", "truncation_side"):
            setattr(self, name, "left" if getattr(self._info, name) == collation_pb2.SIDE_LEFT else "right")

    def _side(self, name: str, given: Side | None, is_used: bool) -> Side:
        """A call's `padding_side` or `truncation_side`."""
        side = given or getattr(self, f"_{name}")
        if side is None and is_used and getattr(self._info, name) == collation_pb2.SIDE_LEFT:
            warn(f'{name} is "right" by default, but "left" in transformers for this tokenizer: set tokenizer.{name}')
        return cast(Side, side or "right")

    def _has_token_types(self) -> bool:
        if self._token_types is None:
            self._token_types = self._closes_pair_in_second_type()
        return self._token_types

    def _closes_pair_in_second_type(self) -> bool:
        """Guesses whether the model takes `token_type_ids`: a pair must end in a special token whose type is not 0.

        transformers knows this from the tokenizer's class.
        """
        fields = ["FIELD_TYPE_IDS", "FIELD_SPECIAL_TOKENS_MASK"]
        request = service_pb2.EncodeRequest(
            tokenizer=self._name, inputs=[{"pair": {"first": "a", "second": "b"}}], options={"fields": fields}
        )
        (pair,) = service_pb2.EncodeResponse.FromString(self._connection.call("Encode", request)).encodings
        return bool(pair.special_tokens_mask[-1:] == [1] and pair.type_ids[-1] != 0)

    def _plan_message(self, plan: Plan[B]) -> service_pb2.BatchPlan:
        """The plan, with this tokenizer's settings in place of its defaults. It asks nothing of the server."""
        if not isinstance(plan, Plan):
            raise TypeError(f"plan is {plan!r}, but must be a Collation or a Packing")
        changes: dict[str, Any] = {}
        if plan.pad_token_id is None:
            changes["pad_token_id"] = self._pad_token_id
        if isinstance(plan.fields, Default) and self._connection.sidecar is not None and self._token_types:
            changes["fields"] = [*plan.fields, "token_type_ids"]
        if isinstance(plan, Collation):
            sides = (name for name in ("padding_side", "truncation_side") if isinstance(getattr(plan, name), Default))
            changes |= {name: getattr(self, name) for name in sides}
        return dataclasses.replace(plan, **changes)._message(self._name)

    def _check_plan_suits_pairs(self, plan: Plan[B]) -> None:
        if isinstance(plan.fields, Default) and self._connection.sidecar is None and self._has_token_types():
            warn(
                "this tokenizer tells a pair's texts apart by token_type_ids, which a plan leaves out by default: "
                f"give it fields={[*plan.fields, 'token_type_ids']}"
            )
