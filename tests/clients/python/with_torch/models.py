"""Tiny models of real architectures, with random weights."""

import torch
import transformers

SIZES = {"vocab_size": 2000, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
DECODER = {"intermediate_size": 32, "num_key_value_heads": 2, "head_dim": 16}
LINEAR = {
    "layer_types": ["linear_attention", "full_attention"],
    "linear_key_head_dim": 8,
    "linear_value_head_dim": 8,
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 2,
}
EXPERTS = {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 8, "shared_expert_intermediate_size": 8}
NO_IDS = dict.fromkeys(["pad_token_id", "bos_token_id", "eos_token_id", "cls_token_id", "sep_token_id"], 0)
NO_DROPOUT = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
OPTIONS = {
    "llama": DECODER,
    "gpt2": {"resid_pdrop": 0.0, "embd_pdrop": 0.0, "attn_pdrop": 0.0},
    "mistral": DECODER | {"sliding_window": 8},
    "gpt_oss": DECODER | {"sliding_window": 8, "num_local_experts": 4, "num_experts_per_tok": 2},
    "falcon": {},
    "mpt": {},
    "bloom": {},
    "lfm2": DECODER | {"layer_types": ["conv", "full_attention"]},
    "qwen3_next": DECODER | LINEAR | EXPERTS,
    "qwen3_5_text": DECODER | LINEAR,
    "granitemoehybrid": DECODER
    | {"layer_types": ["mamba", "attention"], "mamba_n_heads": 4, "mamba_d_state": 8, "mamba_chunk_size": 16},
    "bert": {"intermediate_size": 32} | NO_DROPOUT,
    "layoutlm": {"intermediate_size": 32},
    "roberta": {"intermediate_size": 32},
    "modernbert": {"intermediate_size": 32, "local_attention": 8} | NO_IDS,
}


def tiny(architecture, kind=transformers.AutoModelForCausalLM, attention=None, **options):
    config = transformers.AutoConfig.for_model(architecture, **(SIZES | OPTIONS[architecture] | options))
    torch.manual_seed(0)
    return kind.from_config(config, attn_implementation=attention)
