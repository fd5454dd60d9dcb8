import json

import pytest
import torch
import transformers

import tokenfeed
from clients.python.replica import sentences, write_records
from clients.python.with_torch.models import tiny
from clients.python.with_torch.ranks import launch
from tokenfeed import Collation, Packing
from tokenfeed.torch import Dataset, Mixture
from tokenfeed.transformers import Trainer

RECORDS = [{"text": text, "label": len(text) % 3} for text in sentences(21, longest=20)]


@pytest.fixture
def address(replica, data):
    write_records(data / "a.jsonl", RECORDS)
    return replica.address


def arguments(output, **options):
    usual = {"use_cpu": True, "disable_tqdm": True, "save_strategy": "no", "optim": "sgd", "max_grad_norm": 0}
    return transformers.TrainingArguments(output, **(usual | {"learning_rate": 0.5} | options))


def dataset(address, plan, **options):
    return Dataset(tokenfeed.Tokenizer(address), "a.jsonl", plan, **options)


def classes(batch):
    return {**batch, "labels": torch.tensor([extras["label"] for extras in batch.extras])}


def job(name, address, batch_size):
    if name == "classes":
        model = tiny("bert", transformers.AutoModelForSequenceClassification, num_labels=3)
        return model, dataset(address, Collation(batch_size=batch_size), extra_keys=["label"]), classes
    plan = Packing(128, batch_size=batch_size) if name == "llama" else Collation(batch_size=batch_size)
    return tiny(name), dataset(address, plan), None


def one_step(name, address, output, batch_size, accumulation):
    model, data, make_inputs = job(name, address, batch_size)
    args = arguments(output, num_train_epochs=1, logging_steps=1, gradient_accumulation_steps=accumulation)
    trainer = Trainer(model, args, train_dataset=data, make_inputs=make_inputs)
    before, predicted = trainer.evaluate(data)["eval_loss"], None
    if name == "classes":
        predicted = trainer.predict(job(name, address, batch_size)[1])
    result = trainer.train()
    weights = torch.cat([parameter.detach().flatten() for parameter in model.parameters()])
    return result.global_step, result.training_loss, before, weights.numpy(), predicted


@pytest.mark.parametrize("name", ["llama", "bloom", "classes"])
def test_ranks_and_accumulation_give_the_step_of_one_large_batch(name, address, tmp_path):
    model, data, make_inputs = job(name, address, 100)
    (batch,) = data
    inputs = make_inputs(batch) if make_inputs else batch.model_inputs(model) if name == "llama" else dict(batch)
    if name == "bloom":
        inputs["labels"] = batch.input_ids.masked_fill(batch.attention_mask == 0, -100)
    output = model(**inputs)
    output.loss.backward()
    expected = torch.cat([(each - 0.5 * each.grad).detach().flatten() for each in model.parameters()])

    # Of 21 rows in twos, the last step of each rank has a short batch or a filler.
    for result in launch(2, one_step, name, address, tmp_path, 2, 7):
        assert not isinstance(result, str), result
        steps, loss, evaluated, weights, predicted = result
        assert (steps, loss, evaluated) == pytest.approx((1, output.loss.item(), output.loss.item()), rel=1e-5)
        torch.testing.assert_close(torch.from_numpy(weights), expected, atol=1e-5, rtol=1e-4)
        if predicted:
            assert predicted.label_ids.tolist() == [record["label"] for record in RECORDS]
            torch.testing.assert_close(torch.from_numpy(predicted.predictions), output.logits.detach())


def recording(data, output, seen, **options):
    def note(batch):
        seen.append(batch.input_ids.tolist())
        return batch.model_inputs(model)

    model = tiny("llama")
    return Trainer(
        model, arguments(output, save_strategy="steps", save_steps=1, **options), train_dataset=data, make_inputs=note
    )


@pytest.mark.parametrize("kind", ["epochs", "steps", "mixture"])
def test_it_resumes_from_every_checkpoint(kind, address, tmp_path):
    def run(seen, checkpoint=None):
        plan = Packing(128, strategy="random", batch_size=2)
        data = dataset(address, plan)
        if kind == "mixture":
            data = Mixture(tokenfeed.Tokenizer(address), [tokenfeed.Source("a", "a.jsonl")], plan)
        length = {"num_train_epochs": 2.5} if kind == "epochs" else {"max_steps": 6}
        trainer = recording(data, tmp_path / str(checkpoint is None), seen, gradient_accumulation_steps=2, **length)
        trainer.train(checkpoint)
        return trainer

    whole = run(all_seen := [])
    assert 2 < whole.state.epoch < 3 or kind != "epochs"
    assert len(all_seen) == len(set(map(str, all_seen)))
    for step in range(1, whole.state.global_step + 1):
        resumed = run(seen := [], str(tmp_path / "True" / f"checkpoint-{step}"))
        assert (resumed.state.global_step, seen) == (whole.state.global_step, all_seen[len(all_seen) - len(seen) :])
        torch.testing.assert_close(resumed.model.state_dict(), whole.model.state_dict())


def test_a_checkpoint_holds_the_position_and_one_without_it_is_refused(address, tmp_path):
    trainer = recording(data := dataset(address, Packing(128, batch_size=1)), tmp_path, [], max_steps=1)
    trainer.train()
    state = json.loads((path := tmp_path / "checkpoint-1/trainer_state.json").read_text())
    assert state["stateful_callbacks"].pop("tokenfeed") == trainer.train_dataset.state_dict() | {"next_batch": 1}
    path.write_text(json.dumps(state))
    with pytest.raises(ValueError, match="has no position of the data"):
        recording(data, tmp_path, [], max_steps=2).train(True)


def test_a_trainer_leaves_the_data_alone_and_starts_at_its_start_or_at_a_loaded_state(address, tmp_path):
    def steps(size):
        args = arguments(tmp_path, num_train_epochs=1, per_device_train_batch_size=size)
        trainer = Trainer(model, args, train_dataset=data, make_inputs=classes)
        assert trainer.predict(trainer.train_dataset).label_ids.tolist() == [record["label"] for record in RECORDS]
        return trainer.train().global_step

    model = job("classes", address, 1)[0]
    data = dataset(address, Collation(), extra_keys=["label"])
    list(data)
    assert [steps(3), steps(7)] == [7, 3]
    data = dataset(address, Collation(batch_size=3), extra_keys=["label"])
    next(iter(data))
    data.load_state_dict(data.state_dict())
    assert [steps(3), steps(3)] == [6, 6]


def summed_loss(outputs, labels, num_items_in_batch):
    losses = torch.nn.functional.cross_entropy(outputs.logits[:, :-1].transpose(1, 2), labels[:, 1:], reduction="none")
    return (losses * (labels[:, 1:] >= 0)).sum() / num_items_in_batch


class Masking(Trainer):
    def compute_loss(self, model, inputs, return_outputs=False, num_items_in_batch=None):
        outputs = model(**inputs)
        loss = summed_loss(outputs, inputs["labels"], (inputs["labels"][:, 1:] >= 0).sum())
        return (loss, outputs) if return_outputs else loss


def with_own_loss(kind, address, output):
    args = arguments(output, num_train_epochs=1, gradient_accumulation_steps=20)
    options = {"compute_loss_func": summed_loss} if kind == "function" else {}
    data, model = dataset(address, Packing(128, strategy="sequential", batch_size=2)), tiny("llama")
    trainer = (Masking if kind == "subclass" else Trainer)(model, args, train_dataset=data, **options)
    return data.describe().batches, trainer.train().training_loss, trainer.evaluate(data)["eval_loss"]


@pytest.mark.parametrize("kind", ["subclass", "function"])
def test_a_users_own_loss_is_not_upset_by_a_filler(kind, address, tmp_path):
    expected = with_own_loss("usual", address, tmp_path)
    assert expected[0] % 2 == 1
    assert launch(2, with_own_loss, kind, address, tmp_path) == [pytest.approx(expected, rel=1e-4)] * 2


def test_data_that_gives_no_step_or_has_ids_past_the_embeddings_is_refused(address, tmp_path):
    args = arguments(tmp_path, max_steps=2)
    with pytest.raises(ValueError, match="the data gives no step"):
        Trainer(tiny("llama"), args, train_dataset=dataset(address, Packing(8, min_sequence_length=999))).train()
    with pytest.raises(ValueError, match="the model has 50 embeddings"):
        Trainer(tiny("llama", vocab_size=50), args, train_dataset=dataset(address, Collation())).train()


def test_a_mixture_that_ends_stops_the_run(address, tmp_path, caplog):
    sources = [tokenfeed.Source("a", "a.jsonl", passes=1)]
    data = Mixture(tokenfeed.Tokenizer(address), sources, Collation(batch_size=8))
    trainer = Trainer(tiny("llama"), arguments(tmp_path, max_steps=50), train_dataset=data, eval_dataset={"all": data})
    assert trainer.train().global_step == 3
    assert "the mixture has ended" in caplog.text
    assert trainer.evaluate()["eval_all_loss"] > 0


def test_a_file_that_lands_after_the_steps_were_counted_is_an_error(address, data, tmp_path):
    class Landing(transformers.TrainerCallback):
        def on_epoch_end(self, *args, **others):
            write_records(data / "a.jsonl", RECORDS * 2)

    trainer = Trainer(
        tiny("llama"), arguments(tmp_path), train_dataset=dataset(address, Packing(128)), callbacks=[Landing]
    )
    with pytest.raises(tokenfeed.Error, match="FAILED_PRECONDITION"):
        trainer.train()


def test_a_model_that_leaks_is_refused(address, tmp_path):
    with pytest.raises(RuntimeError, match="does not keep packed sequences apart"):
        Trainer(tiny("lfm2"), arguments(tmp_path), train_dataset=dataset(address, Packing(128))).train()


def test_metrics_by_batch_are_told_of_the_last(address, tmp_path):
    def compute(prediction, compute_result):
        calls.append((len(prediction.label_ids), compute_result))
        return {"rows": sum(rows for rows, _ in calls)}

    calls, (model, data, make_inputs) = [], job("classes", address, 8)
    trainer = Trainer(
        model, arguments(tmp_path, batch_eval_metrics=True), compute_metrics=compute, make_inputs=make_inputs
    )
    assert trainer.evaluate(data)["eval_rows"] == 21
    assert calls == [(8, False), (8, False), (5, True)]


@pytest.mark.parametrize(
    ("options", "trainer_options", "message"),
    [
        ({"per_device_train_batch_size": 3}, {}, "but the plan's batch_size is 2"),
        ({}, {"data_collator": list}, "give make_inputs"),
        ({}, {"train_dataset": [{}]}, "must be a Dataset or a Mixture of tokenfeed.torch"),
        ({}, {"processing_class": tokenfeed.Tokenizer()}, "transformers' own tokenizer"),
    ],
)
def test_what_would_be_ignored_is_refused(options, trainer_options, message, address, tmp_path):
    data = {"train_dataset": dataset(address, Packing(128, batch_size=2))}
    with pytest.raises((TypeError, ValueError), match=message):
        Trainer(tiny("llama"), arguments(tmp_path, **options), **(data | trainer_options))


def stock_trainer(address, output, checkpoint=None, steps=8):
    def collate(batches):
        return batches[0].model_inputs(model)

    model = tiny("llama")
    options = {"per_device_train_batch_size": 1, "remove_unused_columns": False, "save_strategy": "steps"}
    args = arguments(output, max_steps=steps, **options)
    data = dataset(address, Packing(128, batch_size=2))
    return transformers.Trainer(model, args, collate, data).train(checkpoint).global_step


def test_transformers_own_trainer_raises_where_it_would_lose_or_repeat_batches(address, tmp_path):
    assert all("would divide this rank's batches" in fault for fault in launch(2, stock_trainer, address, tmp_path))
    assert stock_trainer(address, tmp_path) == 8
    with pytest.raises(RuntimeError, match="resumes by skipping batches"):
        stock_trainer(address, tmp_path, checkpoint=True, steps=12)
