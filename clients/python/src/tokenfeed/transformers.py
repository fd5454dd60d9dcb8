"""transformers' Trainer, for tokenfeed's data sets and mixtures."""

import contextlib
import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import torch
import transformers
from accelerate.utils import recursively_apply
from transformers.trainer_utils import get_last_checkpoint

from tokenfeed._defaults import Default
from tokenfeed._feeding import Data, Feeder, Inputs, MakeInputs, weighted_loss
from tokenfeed._snapshot import check_is_saved_alike
from tokenfeed._tokenizer import Tokenizer
from tokenfeed._trainer_run import Run
from tokenfeed.torch import Dataset, Mixture

__all__ = ["Trainer"]

_USUAL_BATCH_SIZE = transformers.TrainingArguments.per_device_train_batch_size


class Trainer(transformers.Trainer):  # type: ignore[misc]
    """Takes a `tokenfeed.torch.Dataset` or `Mixture` wherever transformers' Trainer takes a data set.

    Every label of a step, and of an evaluation, has the same weight. A checkpoint has the data's position, and resumes
    at any world size. A model in which packed sequences would see each other is refused at its first batch.

    It reads a copy of the data, which becomes its `train_dataset`: from the start, or from a state that was loaded.

    To have another kind of trainer, put this first: `class Mine(tokenfeed.transformers.Trainer, Seq2SeqTrainer)`.
    """

    def __init__(
        self,
        model: Any = None,
        args: Any = None,
        data_collator: None = None,
        train_dataset: Data | None = None,
        eval_dataset: Data | dict[str, Data] | None = None,
        *others: Any,
        make_inputs: MakeInputs | None = None,
        **options: Any,
    ) -> None:
        """`make_inputs` turns a batch into the model's keyword arguments, in the place of a `data_collator`."""
        if data_collator is not None:
            raise TypeError(
                "data_collator does not apply, as the plan makes the batches: to change them, give make_inputs"
            )
        if isinstance(others[0] if others else options.get("processing_class"), Tokenizer):
            raise TypeError("processing_class is saved with the model, so it must be transformers' own tokenizer")
        if not others and options.get("processing_class") is None and isinstance(train_dataset, Dataset | Mixture):
            options["processing_class"] = train_dataset._tokenizer._live
        stand_in = self._stand_in()
        super().__init__(model, args, list, stand_in, None if eval_dataset is None else stand_in, *others, **options)
        if self.args.n_gpu > 1 or self.args.auto_find_batch_size:
            raise ValueError("auto_find_batch_size and several GPUs in one process are not supported: use torchrun")
        self.train_dataset, self.eval_dataset = train_dataset, eval_dataset
        self._feeder = Feeder(self.accelerator, make_inputs)
        self._run: Run | None = None
        self._evaluation: _Evaluation | None = None
        self._weight = 1.0
        self._own_terms: torch.Tensor | None = None
        """During an evaluation, the `num_items_in_batch` that makes a loss which divides by it the batch's mean."""
        # Wrapping the bound method, rather than overriding it, also weights a subclass's own compute_loss.
        self.compute_loss: Callable[..., Any] = functools.partial(self._weigh_loss, self.compute_loss)
        if train_dataset is not None:
            self._adopt_for_training(train_dataset)
            if isinstance(self.processing_class, transformers.PreTrainedTokenizerBase):
                check_is_saved_alike(self.processing_class, train_dataset._tokenizer)
        for name in eval_dataset if isinstance(eval_dataset, dict) else [None] * (eval_dataset is not None):
            self.get_eval_dataloader(name)  # So that bad evaluation data fails now, not during training.

    def train(self, resume_from_checkpoint: Any = None, *others: Any, **options: Any) -> Any:
        if (data := self.train_dataset) is None:
            raise ValueError("training needs a train_dataset")
        if resume_from_checkpoint is True and not (resume_from_checkpoint := get_last_checkpoint(self.args.output_dir)):
            raise ValueError(f"there is no checkpoint in {self.args.output_dir}")
        run = self._run = Run(self, self._feeder, self._adopt_for_training(data))
        if resume_from_checkpoint:
            run.resume(Path(resume_from_checkpoint), restores_position=not self.args.ignore_data_skip)
        steps = self.args.max_steps
        if steps <= 0:
            steps = run.count_steps(self.args.num_train_epochs, self.args.gradient_accumulation_steps)
        self.callback_handler.callbacks.insert(0, run)  # First, so that the others see its epoch.
        try:
            with _setting(self.args, max_steps=steps, ignore_data_skip=True):
                return super().train(resume_from_checkpoint or None, *others, **options)
        finally:
            self.callback_handler.callbacks.remove(run)

    def get_train_dataloader(self) -> Iterable[Inputs]:
        if self._run is None:
            raise RuntimeError("there is a loader only during train(): iterate the train_dataset itself")
        return self._run

    def get_eval_dataloader(self, eval_dataset: Any = None) -> Iterable[Inputs]:
        if isinstance(eval_dataset, str) and isinstance(self.eval_dataset, dict):
            eval_dataset = self.eval_dataset[eval_dataset]
        data: Any = self.eval_dataset if eval_dataset is None else eval_dataset
        return self.get_test_dataloader(data)

    def get_test_dataloader(self, test_dataset: Data) -> Iterable[Inputs]:
        return _Evaluation(self, self._for_evaluation(test_dataset))

    def get_batch_samples(self, epoch_iterator: Iterator[Inputs], num_batches: int, *others: Any) -> Any:
        if not (step := list(itertools.islice(epoch_iterator, num_batches))):
            return [], None
        terms = torch.tensor(max(self._feeder.weigh(step), 1), device=self.args.device)
        # Pad a short step with placeholders, or some versions of Trainer would carry it over into the next epoch.
        step = [_Absent(input_ids=torch.zeros(0))] * (num_batches - len(step)) + step
        return step, terms if self._has_own_scale() else None

    def training_step(self, model: Any, inputs: Inputs, *others: Any, **options: Any) -> Any:
        if isinstance(inputs, _Absent):
            return torch.zeros((), device=self.args.device)
        # Trainer divides the loss by the number of accumulation steps, which the weight already allows for.
        weight = inputs.weight * self.args.gradient_accumulation_steps
        with _setting(self, _weight=weight), _setting(self.args, average_tokens_across_devices=True):
            loss = super().training_step(model, inputs, *others, **options)
        return self.accelerator.reduce(loss, "mean")  # Each rank's loss is only its share of the step's.

    def evaluation_loop(self, dataloader: "_Evaluation", *others: Any, **options: Any) -> Any:
        metrics = self.compute_metrics
        if metrics is not None and self.args.batch_eval_metrics:
            metrics = functools.partial(dataloader.compute_batch_metrics, metrics)
        with _setting(self, gather_function=dataloader.gather, compute_metrics=metrics, _evaluation=dataloader):
            output = super().evaluation_loop(dataloader, *others, **options)
        # After an evaluation outside train(), accelerate takes the model for prepared and would not wrap it for
        # training. The ranks would then train without sharing gradients.
        is_sharded = self.is_fsdp_enabled or self.is_deepspeed_enabled
        if self._run is None and self.accelerator.num_processes > 1 and not is_sharded:
            self.model._is_accelerate_prepared = False
        loss, terms = self._feeder.total(dataloader.loss, dataloader.terms)
        if terms:
            output.metrics[f"{options.get('metric_key_prefix', 'eval')}_loss"] = loss / terms
        return output

    def prediction_step(self, model: Any, inputs: Any, *others: Any, **options: Any) -> Any:
        terms = torch.tensor(max(inputs.terms, 1), device=self.args.device) if isinstance(inputs, Inputs) else None
        with _setting(self, _own_terms=terms), _setting(self.args, average_tokens_across_devices=False):
            loss, *rest = super().prediction_step(model, inputs, *others, **options)
        if loss is not None and self._evaluation is not None and inputs.terms:
            self._evaluation.loss += float(loss) * inputs.terms
            self._evaluation.terms += inputs.terms
        return (loss, *rest)

    def _stand_in(self) -> Any:
        """A data set that passes the checks of the trainer's own constructor."""
        return [{}]

    def _adopt_for_training(self, given: Data) -> Data:
        data = self.train_dataset = self._feeder.adopt_copy(given, self.model)
        size = _settle_batch_size(data, "per_device_train_batch_size", self.args.per_device_train_batch_size)
        self.args.per_device_train_batch_size = self._train_batch_size = size
        if start := given._loaded_state or data._loaded_state:
            data.load_state_dict(start)
            data._original._loaded_state, data._loaded_state = start, None
        is_sequential = getattr(self.args, "train_sampling_strategy", None) == "sequential"
        # Data that was already partly read without a seed must go on in the same order.
        is_begun = any(data.state_dict().get(key) for key in ("next_batch", "step"))
        if not (data._request.HasField("shuffle_seed") or is_sequential or is_begun):
            data._request.shuffle_seed = self.args.seed if self.args.data_seed is None else self.args.data_seed
        return data

    def _for_evaluation(self, given: Data) -> Data:
        data = self._feeder.for_evaluation(given, self.model)
        _settle_batch_size(data, "per_device_eval_batch_size", self.args.per_device_eval_batch_size)
        return data

    def _has_own_scale(self) -> bool:
        """Whether the user's loss divides by `num_items_in_batch` itself."""
        return self.compute_loss_func is not None or bool(getattr(self, "loss_is_scaled_for_ga", False))

    def _weigh_loss(
        self, compute: Any, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        """Takes the place of `compute_loss`: it gets the batch's mean loss, and multiplies that by the batch's weight.

        Passing `num_items_in_batch` would not do, since many models ignore it. Only a loss that is known to divide by
        it is given it, and is not weighted.
        """
        compute = functools.partial(compute, model, return_outputs=return_outputs, num_items_in_batch=None)
        if self._has_own_scale():
            return compute(
                inputs, num_items_in_batch=num_items_in_batch if self._own_terms is None else self._own_terms
            )
        return compute(inputs) if return_outputs else weighted_loss(compute, inputs, self._weight)


class _Absent(Inputs):
    """Takes the place of a batch that a short step lacks."""


class _Evaluation:
    """The loader of one evaluation. When it gathers the ranks' outputs, it leaves out fillers and padding rows."""

    def __init__(self, trainer: Trainer, data: Data) -> None:
        self._trainer = trainer
        self._data = data
        self._is_filler = self._is_last = False
        self.loss, self.terms = 0.0, 0

    def __iter__(self) -> Iterator[Inputs]:
        feeder, model = self._trainer._feeder, self._trainer.model_wrapped
        batches = feeder.read(self._trainer._for_evaluation(self._data), model)
        if (following := next(batches, None)) is None:
            raise ValueError("the data for evaluation gives no batch: it is empty, or all its records are skipped")
        while (inputs := following) is not None:
            following = next(batches, None)
            self._is_filler, self._is_last = inputs.filler, following is None
            yield inputs

    def gather(self, tensors: Any) -> Any:
        return recursively_apply(self._gather_rows, tensors)

    def compute_batch_metrics(self, compute: Any, prediction: Any, compute_result: bool) -> Any:
        return compute(prediction, compute_result=self._is_last)

    def _gather_rows(self, tensor: torch.Tensor) -> torch.Tensor:
        accelerator, tensor = self._trainer.accelerator, torch.atleast_1d(tensor)
        counts = accelerator.gather(torch.tensor([0 if self._is_filler else len(tensor)], device=tensor.device))
        ranks = accelerator.gather(accelerator.pad_across_processes(tensor)).chunk(len(counts))
        return torch.cat([rows[:count] for rows, count in zip(ranks, counts.tolist(), strict=True)])


def _settle_batch_size(data: Data, option: str, size: int) -> int:
    """The plan takes the trainer's batch size, unless it names its own."""
    if isinstance(data._plan.batch_size, Default):
        data._plan = dataclasses.replace(data._plan, batch_size=size)
    elif size not in (data._plan.batch_size, _USUAL_BATCH_SIZE):
        raise ValueError(f"{option} is {size}, but the plan's batch_size is {data._plan.batch_size}: give only one")
    return data._plan.batch_size


@contextlib.contextmanager
def _setting(target: object, **values: object) -> Iterator[None]:
    before = {name: getattr(target, name) for name in values}
    try:
        for name, value in values.items():
            setattr(target, name, value)
        yield
    finally:
        for name, value in before.items():
            setattr(target, name, value)
