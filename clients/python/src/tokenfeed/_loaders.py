"""What a reader can find out about the loader that is reading it.

accelerate wraps any loader, divides its batches among the ranks once more, reads ahead, and sets the epoch by its own
count. It tells the data set none of that, so its frames on the stack are the only sign of it.
"""

import sys
from types import FrameType
from typing import Any, NamedTuple


class Accelerate(NamedTuple):
    processes: int
    skipped_batches: int


def worker_info() -> Any:
    """PyTorch's `get_worker_info()`, without importing PyTorch. It is None outside a loader's worker."""
    data = sys.modules.get("torch.utils.data")
    return None if data is None else data.get_worker_info()


def calling_accelerate() -> Accelerate | None:
    """Returns None unless the call stack shows that a loader prepared by accelerate is being iterated.

    A forked worker inherits its parent's stack, so it finds that loader too.
    """
    if "accelerate.data_loader" not in sys.modules:
        return None
    found = None
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if frame.f_globals.get("__name__") == "accelerate.data_loader" and frame.f_code.co_name == "__iter__":
            processes = sys.modules["accelerate"].PartialState().num_processes
            found = Accelerate(processes, getattr(frame.f_locals.get("self"), "skip_batches", 0))
        frame = frame.f_back
    return found


def refusal(cause: str) -> RuntimeError:
    return RuntimeError(
        f"{cause}: use tokenfeed.transformers.Trainer, tokenfeed.trl.SFTTrainer or tokenfeed.accelerate.Feed, and do "
        "not give a loader of this data set to accelerator.prepare"
    )
