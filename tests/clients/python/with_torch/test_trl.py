import json
import os
import re
import signal

import pyarrow
import pyarrow.parquet
import pytest
import transformers
import trl

import tokenfeed
import tokenfeed.torch
from clients.python.replica import sentences
from clients.python.with_torch.models import tiny
from clients.python.with_torch.ranks import launch
from tokenfeed.trl import SFTTrainer

RECORDS, EPOCHS = 61, 3


@pytest.fixture
def chats(data):
    talks = [
        [{"role": "user", "content": text}, {"role": "assistant", "content": f"<{n}>"}]
        for n, text in enumerate(sentences(RECORDS))
    ]
    for name, some in {"a": talks[:30], "b": talks[30:]}.items():
        pyarrow.parquet.write_table(pyarrow.table({"messages": some}), data / f"{name}.parquet")
    return f"{data}/*.parquet"


def trainer_of(model_folder, chats, output, plan=None, **options):
    tokenizer = tokenfeed.Tokenizer.from_pretrained(model_folder)
    data = tokenfeed.torch.Dataset(tokenizer, chats, plan or tokenfeed.Packing(128), columns=tokenfeed.Chat("messages"))
    args = trl.SFTConfig(output, use_cpu=True, bf16=False, disable_tqdm=True, per_device_train_batch_size=2, **options)
    theirs = transformers.AutoTokenizer.from_pretrained(model_folder)
    return SFTTrainer(tiny("llama"), args, train_dataset=data, eval_dataset=data, processing_class=theirs), theirs


class Witness(transformers.TrainerCallback):
    """Notes the records whose labels reach the model in each step, and kills the process during one."""

    def __init__(self, trainer, tokenizer, log, fatal_step):
        self._tokenizer, self._log, self._fatal_step, self._seen = tokenizer, log, fatal_step, []
        trainer.model.register_forward_pre_hook(self._look, with_kwargs=True)
        trainer.add_callback(self)

    def _look(self, model, _, inputs):
        if model.training:
            self._seen += map(
                int, re.findall(r"<(\d+)>", self._tokenizer.decode(inputs["labels"][inputs["labels"] >= 0]))
            )

    def on_step_end(self, args, state, control, **others):
        if state.global_step == self._fatal_step:
            os.kill(os.getpid(), signal.SIGKILL)
        with self._log.open("a") as log:
            print(json.dumps([state.global_step, state.epoch, self._seen]), file=log)
        self._seen.clear()


def train(model_folder, chats, output, fatal_step):
    options = {"num_train_epochs": EPOCHS, "gradient_accumulation_steps": 2, "save_steps": 1, "eval_strategy": "epoch"}
    trainer, tokenizer = trainer_of(model_folder, chats, output, **options)
    Witness(trainer, tokenizer, output / f"{os.getpid()}.log", fatal_step)
    trainer.train(resume_from_checkpoint=fatal_step is None)
    return trainer.state.log_history


def test_two_ranks_are_killed_and_one_resumes_in_a_later_epoch_and_each_record_is_seen_once(
    chat_folder, chats, tmp_path
):
    def steps():
        return [json.loads(line) for log in tmp_path.glob("*.log") for line in log.read_text().splitlines()]

    assert launch(2, train, chat_folder, chats, tmp_path, 5) == [None, None]
    assert len(list(tmp_path.glob("*.log"))) == 2
    assert 1 < max(epoch for _, epoch, _ in steps()) < 2
    (history,) = launch(1, train, chat_folder, chats, tmp_path, None)
    assert [entry["epoch"] for entry in history if "eval_loss" in entry] == [1, 2, 3]
    for number in range(EPOCHS):
        seen = [record for _, epoch, records in steps() if number < epoch <= number + 1 for record in records]
        assert sorted(seen) == list(range(RECORDS))


@pytest.mark.parametrize(
    "option",
    [
        {"max_length": 64},
        {"dataset_text_field": "body"},
        {"packing_strategy": "wrapped"},
        {"completion_only_loss": False},
    ],
)
def test_an_option_that_asks_for_other_data_is_refused(chat_folder, chats, tmp_path, option):
    with pytest.raises(ValueError, match=f"SFTConfig's {next(iter(option))} is"):
        trainer_of(chat_folder, chats, tmp_path, **option)


def test_options_that_agree_with_the_plan_are_taken(chat_folder, chats, tmp_path):
    trainer, _ = trainer_of(chat_folder, chats, tmp_path, max_length=128, packing=True, assistant_only_loss=True)
    padded, _ = trainer_of(chat_folder, chats, tmp_path, tokenfeed.Collation())
    assert trainer.evaluate()["eval_loss"] == pytest.approx(padded.evaluate(padded.train_dataset)["eval_loss"])


def test_the_tokenizer_that_made_the_data_is_the_one_that_is_saved(chat_folder, chats, tmp_path):
    def trainer(**options):
        args = trl.SFTConfig(tmp_path, use_cpu=True, bf16=False)
        return SFTTrainer(tiny("llama"), args, train_dataset=data, **options)

    live = transformers.AutoTokenizer.from_pretrained(chat_folder)
    live.add_tokens(["<new>"])
    tokenizer = tokenfeed.Tokenizer.from_transformers(live)
    data = tokenfeed.torch.Dataset(tokenizer, chats, tokenfeed.Packing(128), columns=tokenfeed.Chat("messages"))
    trainer().save_model(tmp_path / "saved")
    assert "<new>" in transformers.AutoTokenizer.from_pretrained(tmp_path / "saved").get_vocab()
    with pytest.raises(ValueError, match="has tokens that the one saved with the model lacks"):
        trainer(processing_class=transformers.AutoTokenizer.from_pretrained(chat_folder))
