"""What the trainers' integrations share: batches as a model's inputs, with losses weighted by their labels."""

import contextlib
import copy
import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import torch

from tokenfeed._batches import Batch, PackedBatch
from tokenfeed._dataset import Position
from tokenfeed._defaults import Default
from tokenfeed._plans import Collation
from tokenfeed.torch import Dataset, Mixture

Data: TypeAlias = Dataset[Any] | Mixture[Any]
MakeInputs: TypeAlias = Callable[[Any], Mapping[str, Any]]

_MODEL_KEYS = ("input_ids", "attention_mask", "token_type_ids", "position_ids", "labels")


class Inputs(dict[str, Any]):
    """A model's keyword arguments for one batch."""

    filler = False
    terms = 0
    """How many values the batch's loss is the mean of: its trained labels, or else its rows. 0 for a filler."""
    weight = 0.0
    """What to multiply the batch's mean loss by, so that all terms of a step count equally over batches and ranks."""


class Feeder:
    """Turns batches into one model's inputs, in one of accelerate's processes."""

    def __init__(self, accelerator: Any, make_inputs: MakeInputs | None) -> None:
        self._accelerator = accelerator
        self._make_inputs = make_inputs

    def adopt(self, data: Data, model: Any) -> None:
        """Gives the data this process's rank, and fits its plan's defaults to the model."""
        _check_type(data)
        if data._remainder == "uneven" and self._accelerator.num_processes > 1:
            raise ValueError('with remainder="uneven", some ranks would wait for ever at the end: use "pad" or "drop"')
        if data._parts and self._make_inputs is None:
            raise ValueError("a group of columns needs make_inputs, to say what the model gets of each part")
        self._give_rank(data)
        plan = data._plan
        if isinstance(plan, Collation) and self._make_inputs is None and self._shifts_labels(model):
            # Padding on the left is for generation. In training, a row's first token would be predicted from padding.
            data._plan = dataclasses.replace(
                plan,
                fields=[*plan.fields, "labels"] if isinstance(plan.fields, Default) else plan.fields,
                padding_side="right" if isinstance(plan.padding_side, Default) else plan.padding_side,
            )

    def adopt_copy(self, data: Data, model: Any) -> Data:
        """Returns a copy of the user's data, adopted and at its start. Reading the copy does not move the original."""
        _check_type(data)
        original: Data = data._original or data
        fresh = copy.copy(original)
        fresh._original, fresh._request = original, copy.copy(original._request)
        del fresh._board
        self.adopt(fresh, model)
        if isinstance(fresh, Dataset):
            fresh._seek(Position(0))
        else:
            fresh._start_at(type(fresh._position)())
        return fresh

    def for_evaluation(self, data: Data, model: Any) -> Data:
        """Returns a fresh copy of the data, so that every evaluation has the same batches."""
        if isinstance(data, Mixture) and any(each.weight and not each.passes for each in data._request.sources):
            raise ValueError("a mixture for evaluation must end: give each of its sources passes=1")
        return self.adopt_copy(data, model)

    def read(self, data: Data, model: Any) -> Iterator[Inputs]:
        """The batches up to the epoch's end. None is read ahead, so the data's state is always exact."""
        extras, rows = None, _embedding_rows(model)
        for batch in data:
            # A filler reuses an earlier batch's extras, so that make_inputs need not handle fillers.
            if hasattr(batch, "extras"):
                extras = batch.extras = extras[:1] if batch.filler and extras else batch.extras
            if rows and "input_ids" in batch and (batch["input_ids"] >= rows).any():
                raise ValueError(
                    f"the data has the id {int(batch['input_ids'].max())}, but the model has {rows} embeddings: use "
                    "the model's own tokenizer, and after adding tokens call model.resize_token_embeddings"
                )
            yield self._inputs_of(batch.to(self._accelerator.device, non_blocking=True), model)

    def weigh(self, step: Sequence[Inputs]) -> int:
        """Sets `weight` on this rank's batches of one step, and returns the step's terms over all ranks.

        Every rank must call it.
        """
        (terms,) = self.total(sum(inputs.terms for inputs in step))
        for inputs in step:
            inputs.weight = inputs.terms * self._accelerator.num_processes / max(terms, 1)
        return int(terms)

    def total(self, *values: float) -> list[float]:
        """Each value's sum over the ranks."""
        tensor = torch.tensor(values, dtype=torch.float64, device=self._accelerator.device)
        return list(self._accelerator.reduce(tensor, "sum").tolist())

    def _give_rank(self, data: Data) -> None:
        processes, layout = self._accelerator.num_processes, getattr(self._accelerator, "parallelism_config", None)
        sizes = {kind: getattr(layout, f"{kind}_size", 1) for kind in ("tp", "cp", "sp")}
        if sizes["cp"] * sizes["sp"] > 1:
            raise ValueError("context and sequence parallelism are not supported")
        if data._given_rank is None and sizes["tp"] == 1:
            data._given_rank = (self._accelerator.process_index, processes)
        if data._given_rank is None or data._given_rank[1] * sizes["tp"] != processes:
            raise ValueError(
                f"the job has {processes // sizes['tp']} data-parallel ranks, but the data's world_size is not that: "
                "give it rank and world_size with tensor parallelism, and only then"
            )

    def _inputs_of(self, batch: Batch, model: Any) -> Inputs:
        # Called even with make_inputs, since model_inputs raises if the model lets packed sequences see each other.
        usual = batch.model_inputs(model) if isinstance(batch, PackedBatch) else None
        if self._make_inputs is not None:
            inputs = Inputs(self._make_inputs(batch))
            inputs.update({key: it.to(self._accelerator.device) for key, it in inputs.items() if torch.is_tensor(it)})
        else:
            inputs = Inputs(usual or {key: batch[key] for key in _MODEL_KEYS if key in batch})
        inputs.filler = batch.filler
        labels = inputs.get("labels")
        if batch.filler:
            inputs.terms = 0
        elif labels is None or labels.is_floating_point():
            inputs.terms = len(getattr(batch, "input_indices", None) or batch["input_ids"])
        else:
            inputs.terms = int((labels[..., 1:] if self._shifts_labels(model) else labels).ne(-100).sum())
        return inputs

    def _shifts_labels(self, model: Any) -> bool:
        model = _unwrapped(model)
        generates = hasattr(model, "can_generate") and model.can_generate()
        return bool(generates and not model.config.is_encoder_decoder)


def weighted_loss(
    compute: Callable[[Mapping[str, Any]], torch.Tensor], inputs: Mapping[str, Any], weight: float
) -> Any:
    """Returns `compute(inputs)` times `weight`.

    A weight of 0 is for a batch with nothing to learn from, which must still take part in the ranks' backward pass. It
    is given one dummy label, since a mean over no labels is 0/0, and the NaN would reach the model's weights.
    """
    if weight:
        return compute(inputs) * weight
    if (labels := inputs.get("labels")) is not None and not labels.is_floating_point():
        labels = labels.clone(memory_format=torch.contiguous_format)
        labels.view(-1)[-1:] = 0
        inputs = {**inputs, "labels": labels}
    return compute(inputs).nan_to_num() * 0  # A row of one token still has nothing to predict.


def _check_type(data: object) -> None:
    if not isinstance(data, Dataset | Mixture):
        raise TypeError(f"the data is a {type(data)}, but must be a Dataset or a Mixture of tokenfeed.torch")


def _unwrapped(model: Any) -> Any:
    while not hasattr(model, "config") and hasattr(model, "module"):
        model = model.module
    return model


def _embedding_rows(model: Any) -> int | None:
    with contextlib.suppress(AttributeError, NotImplementedError):
        return int(_unwrapped(model).get_input_embeddings().num_embeddings)
    return None
