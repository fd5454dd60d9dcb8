"""One run of a Trainer over a data set or a mixture: its length, its epochs, and its position in checkpoints.

Trainer takes all epochs to be equally long, and resumes by counting steps. Neither works for packed rows, nor at
another world size. So it is given a loader without a length, and `Run` tracks the epochs and the position instead.
"""

import itertools
import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import transformers

from tokenfeed._dataset import Epoch, Position
from tokenfeed._feeding import Data, Feeder, Inputs
from tokenfeed._reporting import log
from tokenfeed.torch import Dataset

# The position lies among the callbacks' states, so that it is written in one file with the step.
_STATE_KEY = "tokenfeed"
_NO_STEP = "the data gives no step: it is empty, all its records are skipped, or its few batches are dropped"


class Run(transformers.TrainerCallback):  # type: ignore[misc]
    """The Trainer's loader, and also a callback that keeps the Trainer's state up to date with the data's position."""

    def __init__(self, trainer: Any, feeder: Feeder, data: Data) -> None:
        self._trainer = trainer
        self._feeder = feeder
        self._data = data
        self._first_step = 0
        self._epochs: dict[int, Epoch] = {}
        self._reading = 0
        """The epoch that the last batch came from."""

    def resume(self, checkpoint: Path, restores_position: bool) -> None:
        state = json.loads((checkpoint / "trainer_state.json").read_text(encoding="utf-8"))
        self._first_step = state["global_step"]
        if not restores_position:
            return
        if _STATE_KEY not in (saved := state.get("stateful_callbacks") or {}):
            raise ValueError(
                f"{checkpoint} has no position of the data, as another trainer wrote it: to start the data from its "
                "beginning, set ignore_data_skip=True"
            )
        self._data.load_state_dict(saved[_STATE_KEY])
        self._data._loaded_state = None  # A later run does not start here.

    def count_steps(self, epochs: float, accumulation: int) -> int:
        """Returns the global step at which `epochs` epochs end.

        It records each epoch's fingerprint, so that reading the epoch later fails if the files have changed.
        """
        data = self._data
        if not isinstance(data, Dataset):
            raise ValueError("a mixture has no epochs, and its length is not known: set max_steps")
        steps = self._first_step
        for number in range(data.epoch, math.ceil(epochs)):
            start = data._position if number == data.epoch else Position(number)
            epoch = self._epochs[number] = data._describe(start)
            end = math.ceil(epoch.batches * min(1, epochs - number))
            steps += math.ceil(self._batches_of_rank(end - start.next_batch) / accumulation)
        if steps == 0:
            raise ValueError(f"the data set is at epoch {data.epoch} of {epochs}" if data.epoch else _NO_STEP)
        return steps

    def __iter__(self) -> Iterator[Inputs]:
        state = self._trainer.state
        if state.global_step >= state.max_steps:  # A finished run was resumed.
            return
        if isinstance(self._data, Dataset):
            self._enter_epoch(self._data)
        batches = self._feeder.read(self._data, self._trainer.model_wrapped)
        if (first := next(batches, None)) is not None:
            yield from itertools.chain([first], batches)
        elif state.global_step == 0:
            raise ValueError(_NO_STEP)

    def on_train_begin(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        state.num_train_epochs = max(self._epochs, default=0) + 1
        state.stateful_callbacks[_STATE_KEY] = self._data.state_dict()

    def on_step_end(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        state.stateful_callbacks[_STATE_KEY] = self._data.state_dict()
        if isinstance(data := self._data, Dataset):
            batches, taken = self._epochs[self._reading].batches, data._position.next_batch
            has_ended = data.epoch > self._reading or self._batches_of_rank(batches - taken) == 0
            state.epoch = self._reading + (1.0 if has_ended else taken / batches)

    def on_epoch_end(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        if not isinstance(self._data, Dataset) and self._data._has_ended:
            log(f"the mixture has ended, so training stops at step {state.global_step} of {state.max_steps}")
            control.should_training_stop = True
            control.should_save |= args.save_strategy != "no"

    def _enter_epoch(self, data: Dataset[Any]) -> None:
        # If this rank has no batch left in the epoch, go on to the next. Trainer would take an empty pass for the end
        # of the data.
        if data._position.next_batch and not self._batches_of_rank(
            self._epoch(data).batches - data._position.next_batch
        ):
            data.set_epoch(data.epoch + 1)
        self._reading = data.epoch
        data._seek(data._position._replace(fingerprint=self._epoch(data).fingerprint))

    def _epoch(self, data: Dataset[Any]) -> Epoch:
        if data.epoch not in self._epochs:
            self._epochs[data.epoch] = data.describe()
        return self._epochs[data.epoch]

    def _batches_of_rank(self, batches: int) -> int:
        share = max(batches, 0) / self._data._rank()[1]
        return math.floor(share) if self._data._remainder == "drop" else math.ceil(share)
