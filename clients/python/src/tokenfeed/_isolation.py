"""The ways in which a transformers model can be told where packed sequences begin."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch


class Traits(NamedTuple):
    """What a `Way` needs to know about a model."""

    config: Any
    is_causal: bool
    dtype: torch.dtype


Way = Callable[[dict[str, Any], Sequence[int], Traits], dict[str, Any]]
"""Takes a batch's tensors and its `cu_seqlens`, and gives a model's keyword arguments."""


def by_positions(tensors: dict[str, Any], starts: Sequence[int], traits: Traits) -> dict[str, Any]:
    if traits.is_causal:
        return {**tensors, "use_cache": False}  # With a cache, transformers does not look for sequences.
    return {key: value for key, value in tensors.items() if key != "labels"}  # The labels are for causal models.


def by_boundaries(tensors: dict[str, Any], starts: Sequence[int], traits: Traits) -> dict[str, Any]:
    """Passes the boundaries themselves: attention kernels take `cu_seq_lens`, convolutions and scans `seq_idx`."""
    edges = torch.tensor(starts, dtype=torch.int32)
    longest, on_device = int(edges.diff().max()), edges.to(tensors["input_ids"].device)
    return by_positions(tensors, starts, traits) | {
        "cu_seq_lens_q": on_device,
        "cu_seq_lens_k": on_device,
        "max_length_q": longest,
        "max_length_k": longest,
        "seq_idx": _sequence_numbers(tensors["input_ids"], starts),
    }


def in_one_row(tensors: dict[str, Any], starts: Sequence[int], traits: Traits) -> dict[str, Any]:
    return by_boundaries({key: value.reshape(1, -1) for key, value in tensors.items()}, starts, traits)


def by_mask(tensors: dict[str, Any], starts: Sequence[int], traits: Traits) -> dict[str, Any]:
    """A model takes a 4-D mask as it is, so the mask must also hold the model's causality and sliding window."""
    numbers = _sequence_numbers(tensors["input_ids"], starts)
    together = numbers[:, None, :, None] == numbers[:, None, None, :]
    if traits.is_causal:
        together = together.tril()

    def mask(kind: str) -> torch.Tensor:
        if kind not in ("full_attention", "sliding_attention"):
            raise ValueError(f"no mask holds back layers of the type {kind!r}")
        seen = together
        if kind == "sliding_attention":
            window = traits.config.sliding_window
            seen = together.triu(1 - window) if traits.is_causal else together.triu(-window).tril(window)
        return torch.zeros_like(seen, dtype=traits.dtype).masked_fill_(~seen, torch.finfo(traits.dtype).min)

    usual = "sliding_attention" if getattr(traits.config, "sliding_window", None) else "full_attention"
    masks = {kind: mask(kind) for kind in set(getattr(traits.config, "layer_types", None) or [usual])}
    return by_positions(tensors, starts, traits) | {"attention_mask": masks if len(masks) > 1 else masks.popitem()[1]}


def ways_for(config: Any) -> dict[str, Way]:
    """The ways worth trying on a model, the cheapest first, keyed by their names in error messages."""
    flat: dict[str, Way] = {"seq_idx and cu_seq_lens in one row": in_one_row}
    if "flash" in (getattr(config, "_attn_implementation", None) or ""):
        return flat
    return {"position_ids": by_positions, "seq_idx and cu_seq_lens": by_boundaries, "a block mask": by_mask, **flat}


def _sequence_numbers(ids: torch.Tensor, starts: Sequence[int]) -> torch.Tensor:
    lengths = torch.tensor(starts).diff()
    numbers = torch.arange(len(lengths), dtype=torch.int32).repeat_interleave(lengths)
    return numbers.reshape(ids.shape).to(ids.device)
