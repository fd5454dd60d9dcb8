"""Data sets and mixtures in a training loop that uses accelerate."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import torch

from tokenfeed._feeding import Data, Feeder, Inputs, MakeInputs, weighted_loss

__all__ = ["Feed", "Step"]


class Step:
    """This rank's batches for one step of the optimizer."""

    def __init__(self, feed: "Feed", batches: list[Inputs]) -> None:
        self._feed = feed
        self._batches = batches

    def backward(self) -> float:
        """Accumulates the gradient of the mean loss over all the ranks' labels in this step, and returns that loss."""
        accelerator, model = self._feed._accelerator, self._feed._model
        total = torch.zeros((), device=accelerator.device)
        for inputs in self._batches:
            accelerator.sync_gradients = inputs is self._batches[-1]
            with contextlib.nullcontext() if accelerator.sync_gradients else accelerator.no_sync(model):
                loss = weighted_loss(self._feed._loss_of, inputs, inputs.weight)
                # accelerator.backward divides by the number of accumulation steps, which the weight already allows for.
                accelerator.backward(loss * accelerator.gradient_accumulation_steps)
            total += loss.detach()
        return self._feed._feeder.total(float(total))[0] / int(accelerator.num_processes)


class Feed:
    """Iterating gives the `Step`s up to the end of the epoch, or of the mixture. It takes the place of a loader.

    `accelerator.save_state` keeps the data's position, and `load_state` restores it at any world size.
    """

    def __init__(
        self,
        accelerator: Any,
        model: Any,
        data: Data,
        *,
        make_inputs: MakeInputs | None = None,
        compute_loss: Callable[[Any, Mapping[str, Any]], torch.Tensor] = lambda model, inputs: model(**inputs).loss,
    ) -> None:
        """
        Args:
            accelerator: Its `gradient_accumulation_steps` are the batches in a step.
            model: As `accelerator.prepare` returned it.
            make_inputs: Turns a batch into the model's keyword arguments.
            compute_loss: Takes the model and those. Gives the mean over the batch's labels, or else over its rows.
        """
        self._accelerator = accelerator
        self._model = model
        self._data = data
        self._loss_of = functools.partial(compute_loss, model)
        self._feeder = Feeder(accelerator, make_inputs)
        self._feeder.adopt(data, model)
        accelerator.register_for_checkpointing(data)

    def __iter__(self) -> Iterator[Step]:
        batches = self._feeder.read(self._data, self._model)
        while step := list(itertools.islice(batches, self._accelerator.gradient_accumulation_steps)):
            self._feeder.weigh(step)
            yield Step(self, step)

    def evaluate(self, data: Data) -> float:
        """The mean loss over all the labels in `data`, whose position stays as it is. Every rank must call it."""
        was_training, loss, terms = self._model.training, 0.0, 0
        self._model.eval()
        try:
            with torch.no_grad():
                for inputs in self._feeder.read(self._feeder.for_evaluation(data, self._model), self._model):
                    loss += float(weighted_loss(self._loss_of, inputs, min(inputs.terms, 1))) * inputs.terms
                    terms += inputs.terms
        finally:
            self._model.train(was_training)
        loss, all_terms = self._feeder.total(loss, terms)
        if not all_terms:
            raise ValueError("the data for evaluation has no label")
        return loss / all_terms
