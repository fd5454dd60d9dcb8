"""TRL's SFTTrainer, for tokenfeed's data sets and mixtures."""

import copy
import dataclasses
from typing import Any

import datasets
import trl

from tokenfeed._feeding import Data
from tokenfeed._plans import Collation, Packing
from tokenfeed._reporting import warn
from tokenfeed.torch import Dataset
from tokenfeed.transformers import Trainer

__all__ = ["SFTTrainer"]

# SFTConfig's options for preparing data, with what takes the place of each.
_REPLACED = {
    "assistant_only_loss": "the plan's chat=ChatOptions(loss=...)",
    "chat_template_path": "Tokenizer.from_transformers, with a tokenizer that has the template",
    "completion_only_loss": "columns=PromptCompletion(...), or the plan's chat=ChatOptions(loss=...)",
    "dataset_text_field": "columns",
    "eos_token": "Tokenizer.from_transformers, with a tokenizer that has the token",
    "eval_packing": "the plan of the eval_dataset",
    "max_length": "the plan's max_length",
    "packing": "a Packing or a Collation as the plan",
    "packing_strategy": "the plan's strategy and overlong",
    "pad_to_multiple_of": "the plan's pad_to_multiple_of",
    "pad_token": "tokenizer.pad_token",
    "padding_free": "a Packing as the plan",
    "truncation_mode": "the plan's truncation_side",
}
_DEFAULTS = {field.name: field.default for field in dataclasses.fields(trl.SFTConfig) if field.name in _REPLACED}


class SFTTrainer(Trainer, trl.SFTTrainer):  # type: ignore[misc]
    """`tokenfeed.transformers.Trainer`, with TRL's loss, metrics and PEFT.

    The data set and its plan prepare the data. An option of SFTConfig that asks for other data is an error.
    """

    def __init__(
        self,
        model: Any,
        args: Any = None,
        data_collator: None = None,
        train_dataset: Data | None = None,
        *others: Any,
        **options: Any,
    ) -> None:
        if options.get("formatting_func") is not None:
            raise TypeError("formatting_func does not apply, as the server reads the records: name their columns")
        self._asked = {name: getattr(args, name, default) for name, default in _DEFAULTS.items()}
        if isinstance(args, trl.SFTConfig):
            args = copy.copy(args)
            vars(args).update(_DEFAULTS)
        super().__init__(model, args, data_collator, train_dataset, *others, **options)
        self._skip_prepare_dataset = True  # For data sets that evaluate() is given.

    def _stand_in(self) -> Any:
        return datasets.Dataset.from_dict({"input_ids": [[0]], "labels": [[0]]})

    def _prepare_dataset(self, dataset: Any, *others: Any, **options: Any) -> Any:
        return dataset

    def _adopt_for_training(self, given: Data) -> Data:
        data = super()._adopt_for_training(given)
        plan = data._plan
        read = [data._request.dataset] if isinstance(data, Dataset) else [it.dataset for it in data._request.sources]
        columns = [each.column for each in read]
        are_chats = all(column.HasField("chat_keys") for column in columns)
        actual = {
            "assistant_only_loss": are_chats and (plan.chat is None or plan.chat.loss == "assistant"),
            "completion_only_loss": all(
                it.HasField("prompt_completion_keys") or it.chat_keys.prompt_key for it in columns
            ),
            "dataset_text_field": columns[0].text_key,
            "max_length": plan.max_length if isinstance(plan, Collation | Packing) else None,
            "packing": isinstance(plan, Packing),
            "pad_to_multiple_of": plan.pad_to_multiple_of if isinstance(plan, Collation) else None,
            "padding_free": isinstance(plan, Packing),
        }
        if actual["assistant_only_loss"] and not (actual["completion_only_loss"] or self._asked["assistant_only_loss"]):
            # So that an explicit False is refused, as it asks for a loss on every token.
            del actual["completion_only_loss"]
        for name, value in self._asked.items():
            if value not in (_DEFAULTS[name], actual.get(name, _DEFAULTS[name])):
                raise ValueError(
                    f"SFTConfig's {name} is {value!r}, but TRL prepares no data here: use {_REPLACED[name]}"
                )
        has_texts = any(column.WhichOneof("kind") in ("text_key", "prompt_completion_keys") for column in columns)
        if has_texts and not plan.append_eos:
            warn("TRL would end each text, so that the model learns to stop: set append_eos=True in the plan")
        return data
