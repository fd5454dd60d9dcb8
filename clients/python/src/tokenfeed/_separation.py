"""Tests on a user's own model that packed sequences do not see each other, and finds the inputs that ensure it.

The test puts one sequence at the same place in two batches whose other tokens all differ. Both go through the same
kernels, so even in half precision its hidden states are alike in both, unless its neighbours leak into it. They must
also match those of the sequence run by itself, which shows that positions, causality and any sliding window are right.
"""

import contextlib
import weakref
from collections.abc import Iterator, Sequence
from typing import Any

import torch

from tokenfeed._isolation import Traits, Way, ways_for

_NEIGHBOUR_TOKENS = 16
_LONGEST_TRIED_WINDOW = 256
_findings: "weakref.WeakKeyDictionary[Any, dict[tuple[Any, ...], tuple[Way, Traits]]]" = weakref.WeakKeyDictionary()


def check_separation(model: Any, first_position: int = 0) -> None:
    """Raises RuntimeError unless `batch.model_inputs(model)` keeps a packed batch's sequences apart in this model.

    It takes a few forward passes of about 128 tokens, once for each model. Every rank of a sharded model must call it.

    Args:
        model: A transformers model, which may be wrapped for PEFT or distributed training.
        first_position: That of the plan.
    """
    _find_way(model, first_position, next(model.parameters()).device)


def inputs_for(model: Any, tensors: dict[str, Any], starts: Sequence[int]) -> dict[str, Any]:
    # A batch that is already off the CPU stays where it is: an offloaded model does not compute where its parameters
    # are.
    device = tensors["input_ids"].device
    device = next(model.parameters()).device if device.type == "cpu" else device
    way, traits = _find_way(model, int(tensors["position_ids"][0, 0]), device)
    return way({key: value.to(device) for key, value in tensors.items()}, starts, traits)


def _find_way(model: Any, first_position: int, device: torch.device) -> tuple[Way, Traits]:
    while isinstance(model, torch.nn.parallel.DistributedDataParallel | torch.nn.DataParallel):
        model = model.module
    if not hasattr(getattr(model, "config", None), "get_text_config"):
        raise TypeError(f"the model is a {type(model).__name__}, but must be one of transformers, with its config")
    config, dtype = model.config.get_text_config(), _float_type(model)
    known = _findings.setdefault(model, {})
    key = (getattr(config, "_attn_implementation", None), first_position, device, dtype)
    if key not in known:
        with _evaluating(model):
            known[key] = _Probe(model, config, dtype, first_position, device).choose()
    return known[key]


def _float_type(model: Any) -> torch.dtype:
    return next((each.dtype for each in model.parameters() if each.is_floating_point()), torch.float32)


@contextlib.contextmanager
def _evaluating(model: Any) -> Iterator[None]:
    modes = {module: module.training for module in model.modules()}
    model.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        for module, mode in modes.items():
            module.training = mode


class _Probe:
    def __init__(self, model: Any, config: Any, dtype: torch.dtype, first_position: int, device: torch.device) -> None:
        if getattr(model.config, "is_encoder_decoder", False):
            raise RuntimeError("an encoder-decoder model cannot take packed sequences: use a Collation")
        self._model = model
        window = getattr(config, "sliding_window", None) or 0
        width = 64 * (2 + window // 64) if 0 < window <= _LONGEST_TRIED_WINDOW else 64
        positions = getattr(config, "max_position_embeddings", None) or 0
        width = min(width, positions - 2) if positions > 0 else width
        edge = min(_NEIGHBOUR_TOKENS, width // 4)
        # Both ends of a vocabulary have special tokens.
        low, high = config.vocab_size // 8, config.vocab_size // 2
        ids = torch.randint(low, high, (2, 2, width), generator=torch.Generator().manual_seed(0), device="cpu")
        self._middle = slice(edge, width - edge)
        ids[1, 1, self._middle] = ids[0, 1, self._middle]
        self._starts = [0, edge, width - edge, width, width + edge, 2 * width - edge, 2 * width]
        row = torch.cat([torch.arange(length) for length in (edge, width - 2 * edge, edge)]) + first_position
        self._batches = [{"input_ids": each.to(device), "position_ids": row.repeat(2, 1).to(device)} for each in ids]

        # accelerate applies autocast by wrapping the model's forward, which leaves `_original_forward` behind.
        is_mixed = torch.is_autocast_enabled(device.type) or hasattr(model, "_original_forward")
        is_coarse = is_mixed or torch.finfo(dtype).bits < 32
        self._most_drift = 0.2 if is_coarse else 0.02

        alone = ids[:, 1, self._middle].clone()
        self._alone, twin = self._states({"input_ids": alone.to(device)}, alone.shape)
        self._spread = float((self._alone - self._alone.mean(0)).norm(dim=-1).mean())
        # Two equal rows give the noise level, since a few kernels round them differently.
        self._most_leak = max(1e-4, 4 * float(self._distances(self._alone, twin).max()))
        half = alone.shape[1] // 2
        alone[1, half:] = low
        first, second = self._states({"input_ids": alone.to(device)}, alone.shape)[:, :half]
        self._traits = Traits(config, bool(self._distances(first, second).max() <= self._most_leak), dtype)

    def choose(self) -> tuple[Way, Traits]:
        faults = []
        for name, way in ways_for(self._traits.config).items():
            if (fault := self._fault_of(way)) is None:
                return way, self._traits
            faults.append(f"with {name}, {fault}")
        raise RuntimeError(
            f"this {type(self._model).__name__} does not keep packed sequences apart: {'; '.join(faults)}. Use a "
            "Collation rather than a Packing. Convolutional and recurrent layers heed boundaries only in their GPU "
            "kernels, such as causal-conv1d and flash-linear-attention, and RoBERTa needs first_position=2"
        )

    def _fault_of(self, way: Way) -> str | None:
        try:
            first, second = (
                self._states(way(tensors, self._starts, self._traits), tensors["input_ids"].shape)[1, self._middle]
                for tensors in self._batches
            )
        except torch.OutOfMemoryError:
            raise
        except (AssertionError, AttributeError, IndexError, KeyError, RuntimeError, TypeError, ValueError) as error:
            return f"it fails ({type(error).__name__}: {str(error)[:100]})"
        # Written so that NaN fails.
        if not (leak := self._distances(first, second).max()) <= self._most_leak:
            return f"a sequence's states move by {leak:.2%} when its neighbours change"
        # Use the median, since in a mixture of experts rounding may send a few tokens to another expert.
        if not (drift := self._distances(first, self._alone).median()) <= self._most_drift:
            return f"a sequence's states are {drift:.0%} off those that it has alone"
        return None

    def _states(self, inputs: dict[str, Any], shape: torch.Size) -> torch.Tensor:
        states: torch.Tensor = self._model(**inputs, output_hidden_states=True, return_dict=True).hidden_states[-1]
        if states.shape[:-1].numel() != shape.numel():
            raise RuntimeError("the model adds tokens of its own, as prompt tuning does, and so needs a Collation")
        return states.float().reshape(*shape, states.shape[-1])

    def _distances(self, first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
        """The distance between each token's two states, relative to how far states usually lie from their mean."""
        distances: torch.Tensor = (first - second).norm(dim=-1) / self._spread
        return distances
