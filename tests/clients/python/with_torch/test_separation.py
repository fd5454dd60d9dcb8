import pytest
import torch
import transformers

from clients.python.replica import sentences
from clients.python.with_torch.models import tiny
from tokenfeed import Packing
from tokenfeed.torch import check_separation

TEXTS = sentences(9, longest=16)


def assert_as_if_alone(tokenizer, model, **options):
    batch = tokenizer.pack(TEXTS, Packing(96, **options))
    assert 1 < len(batch.input_ids) < len(TEXTS)
    inputs = batch.model_inputs(model)
    states = model.eval()(**inputs).last_hidden_state.reshape(*batch.input_ids.shape, -1)
    for sequence in batch.to("cpu").unpack():
        alone = model(sequence.tensors["input_ids"][None]).last_hidden_state[0]
        torch.testing.assert_close(states[sequence.row, sequence.span], alone, atol=2e-4, rtol=2e-4)
    return inputs


@pytest.mark.parametrize("architecture", ["llama", "gpt2", "mistral", "gpt_oss", "falcon", "mpt", "bert", "modernbert"])
@pytest.mark.parametrize("attention", [None, "eager"])
def test_each_sequence_is_as_if_alone(tokenizer, architecture, attention):
    assert_as_if_alone(tokenizer, tiny(architecture, transformers.AutoModel, attention, initializer_range=0.2))


@pytest.mark.parametrize("architecture", ["bloom", "lfm2", "qwen3_next", "qwen3_5_text", "granitemoehybrid"])
def test_a_model_that_leaks_is_refused(architecture):
    with pytest.raises(RuntimeError, match=r"does not keep packed sequences apart: with position_ids, .* move by"):
        check_separation(tiny(architecture))


def test_an_encoder_that_sees_its_whole_row_is_refused_when_the_rows_are_joined():
    with pytest.raises(RuntimeError, match="in one row, a sequence's states move by"):
        check_separation(tiny("layoutlm", transformers.AutoModel))


def test_a_kernel_that_heeds_seq_idx_is_given_it(tokenizer, monkeypatch):
    plain = transformers.models.lfm2.modeling_lfm2.causal_conv1d_fn

    def kernel(states, *others, seq_idx=None, **options):
        """As causal-conv1d's on a GPU."""
        if seq_idx is None:
            return plain(states, *others, **options)
        masks = [(seq_idx == number)[:, None] for number in seq_idx.unique()]
        return sum(plain(states * mask, *others, **options) * mask for mask in masks)

    monkeypatch.setattr(transformers.models.lfm2.modeling_lfm2, "causal_conv1d_fn", kernel)
    assert "seq_idx" in assert_as_if_alone(tokenizer, tiny("lfm2", transformers.AutoModel, initializer_range=0.2))


def test_robertas_positions_must_start_at_2(tokenizer):
    model = tiny("roberta", transformers.AutoModel)
    with pytest.raises(RuntimeError, match="off those that it has alone"):
        tokenizer.pack(TEXTS, Packing(96)).model_inputs(model)
    assert_as_if_alone(tokenizer, model, first_position=2)


@pytest.mark.parametrize("architecture", ["llama", "gpt_oss", "modernbert"])
def test_half_precision_is_no_leak(architecture):
    assert check_separation(tiny(architecture, transformers.AutoModel).bfloat16()) is None


def test_a_leak_shows_in_half_precision():
    with pytest.raises(RuntimeError, match="move by"):
        check_separation(tiny("bloom").bfloat16())


def test_it_leaves_the_model_and_the_generator_alone_and_runs_once(tokenizer):
    model, calls = tiny("gpt2", resid_pdrop=0.5).train(), []
    model.transformer.h[0].eval()
    model.register_forward_hook(lambda *_: calls.append(None))
    modes, state = [module.training for module in model.modules()], torch.get_rng_state()
    for _ in range(2):
        assert "labels" in tokenizer.pack(TEXTS, Packing(96)).model_inputs(model)
    assert (len(calls), [module.training for module in model.modules()]) == (4, modes)
    assert torch.equal(state, torch.get_rng_state())


def test_other_models_are_refused_by_name():
    with pytest.raises(TypeError, match="the model is a Linear"):
        check_separation(torch.nn.Linear(1, 1))
