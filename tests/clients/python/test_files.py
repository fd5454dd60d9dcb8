"""Columns, extras and holdouts, through a data set and through a mixture."""

import pyarrow
import pyarrow.parquet
import pytest

import tokenfeed
from clients.python.replica import Replica, sentences, write_records
from support.chats import TALK
from tokenfeed import Chat, ChatOptions, Collation, Holdout, Packing, PromptCompletion, TokenIds, Words

LABELLED = Collation(fields=["input_ids", "labels", "token_type_ids"])
RECORD = {
    "text": "the rows",
    "meta": {"text": "of tokens", "id": 7},
    "words": ["the", "rows"],
    "ids": [10, 11, 12],
    "labels": [-100, 11, 12],
    "messages": TALK * 2,
    "prompt": TALK + TALK[:1],
    "completion": TALK[1:],
    "functions": [{"name": "f"}],
    "settings": {"greeting": "Well, "},
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.fixture(scope="module")
def tokenizer(tmp_path_factory, data, chat_folder):
    flags = ["--data-root", data, "--cache-dir", tmp_path_factory.mktemp("cache"), "--allow-request-templates"]
    with Replica(*flags) as replica, tokenfeed.Tokenizer(replica.address) as connected:
        replica.start({"model": chat_folder})
        yield connected


@pytest.fixture(params=["dataset", "mixture"])
def read(request, tokenizer, data):
    def batches(records, plan=LABELLED, *, file="a.jsonl", rank=0, world_size=1, **options):
        if file.endswith(".parquet"):
            pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), data / file)
        else:
            write_records(data / file, records)
        if request.param == "dataset":
            return list(tokenfeed.Dataset(tokenizer, file, plan, rank=rank, world_size=world_size, **options))
        source = tokenfeed.Source("only", file, passes=1, **options)
        return list(tokenfeed.Mixture(tokenizer, [source], plan, rank=rank, world_size=world_size))

    return batches


def lists(batch):
    return {key: tensor.tolist() for key, tensor in batch.items()}


@pytest.mark.parametrize("file", ["a.jsonl", "a.parquet"])
@pytest.mark.parametrize(
    "columns",
    [
        "meta.text",
        ("text", "meta.text"),
        PromptCompletion("text", "meta.text"),
        Words("words"),
        TokenIds("ids"),
        TokenIds("ids", "labels"),
        Chat("messages"),
        Chat("messages", "functions", "settings"),
        Chat(PromptCompletion("prompt", "completion")),
    ],
    ids=str,
)
def test_columns_mean_what_they_do_in_a_stream(read, tokenizer, columns, file):
    (batch,) = read([RECORD], columns=columns, file=file)
    (expected,) = tokenizer.stream([RECORD], LABELLED, columns=columns)
    assert (lists(batch), batch.label_counts) == (lists(expected), expected.label_counts)


def test_a_chats_customary_keys_are_read_unless_they_are_turned_off(read, tokenizer):
    tools, variables = RECORD["functions"], RECORD["settings"]
    record = {"messages": TALK, "tools": tools, "chat_template_kwargs": variables}
    for columns, chat in [(Chat("messages"), Chat(TALK, tools, variables)), (Chat("messages", "", ""), Chat(TALK))]:
        (batch,) = read([record], columns=columns)
        assert batch.input_ids.tolist() == [tokenizer.encode(chat)]


def test_sharegpts_messages_are_understood(read, tokenizer):
    talk = [{"from": who, "value": each["content"]} for who, each in zip(("human", "gpt"), TALK, strict=True)]
    (batch,) = read([{"conversations": talk}], columns=Chat("conversations"))
    assert batch.input_ids.tolist() == [tokenizer.encode(Chat(TALK))]


def test_a_template_that_asks_the_date_needs_now(read, tokenizer):
    def dated(now):
        options = ChatOptions(template_source="{{ strftime_now('%Y') }}", loss="all", now=now)
        return read([RECORD], Collation(chat=options), columns=Chat("messages"))

    assert tokenizer.decode(dated(0)[0].input_ids[0]) == "1970"
    with pytest.raises(tokenfeed.Error, match="now"):
        dated(None)


def test_a_group_is_a_batch_for_each_name(read, tokenizer):
    records = [RECORD, RECORD | {"text": "a longer text than that"}]
    group = {"target": "text", "source": Chat("messages")}
    (batch,) = read(records, columns=group)
    assert (list(batch), batch.input_indices) == (["target", "source"], [0, 1])
    for name, columns in group.items():
        (expected,) = tokenizer.stream(records, LABELLED, columns=columns)
        assert (lists(batch[name]), batch[name].label_counts) == (lists(expected), expected.label_counts)
    with pytest.raises(tokenfeed.Error, match="INVALID_ARGUMENT"):
        read(records, Packing(8), columns=group)


def test_extras_follow_rows_and_packed_sequences(read, tokenizer):
    records = [{"text": text, "meta": {"copy": [text]}} for text in sentences(20)]
    (packed,) = read(records, Packing(128), extra_keys=["meta.copy"])
    texts = tokenizer.batch_decode(sequence.tensors["input_ids"] for sequence in packed.unpack())
    assert packed.extras == [{"meta.copy": [text]} for text in texts]
    (collated,) = read(records, extra_keys=["text", "meta"])
    assert collated.extras == records
    assert not hasattr(read(records)[0], "extras")


@pytest.mark.parametrize(
    ("plan", "columns"), [(LABELLED, "text"), (Packing(8), "text"), (LABELLED, {"a": "text", "b": "text"})]
)
def test_a_filler_has_empty_extras_and_no_labels(read, plan, columns):
    (batch,) = read([RECORD], plan, columns=columns, extra_keys=["ids"], rank=1, world_size=2)
    part = batch.get("b", batch)
    assert (batch.filler, batch.extras, part.filler, part.label_counts) == (True, [{}], True, [0])


def test_a_holdout_divides_the_records(read):
    records = [{"text": text} for text in sentences(200)]
    rest, taken = (
        [extra["text"] for batch in read(records, holdout=holdout, extra_keys=["text"]) for extra in batch.extras]
        for holdout in (Holdout(0.2), Holdout(0.2, take=True))
    )
    assert sorted(rest + taken) == sorted(sentences(200))
    assert 20 < len(taken) < 60


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"extra_keys": "label"}, "must be a list"),
        ({"holdout": 0.1}, "must be a Holdout"),
        ({"columns": ["a", "b"]}, "must be a name"),
        ({"columns": {}}, "needs a part"),
        ({"columns": {"a": {"b": "text"}}}, "must be a name"),
        ({"columns": Chat("messages", [{"name": "f"}])}, "must be the names of keys"),
        ({"columns": Chat(("a", "b"))}, "must be the names of keys"),
        ({"columns": TokenIds("ids", exclude_from_loss="mask")}, "must be a name"),
        ({"columns": TokenIds("ids", "")}, "must not be empty"),
    ],
)
def test_what_cannot_be_sent_is_refused(read, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        read([], **options)


def test_a_dictionary_of_weights_is_no_list_of_files():
    with pytest.raises(TypeError, match="give Sources to a Mixture"):
        tokenfeed.Dataset(tokenfeed.Tokenizer(), {"a.jsonl": 0.9, "b.jsonl": 0.1}, tokenfeed.Collation())


def test_ids_take_the_labels_beside_them_unless_those_are_passed_through(replica, data):
    def read(beside, **options):
        write_records(data / "ids.jsonl", [{"ids": [5, 6, 7], **beside}])
        plan, columns = tokenfeed.Packing(3), tokenfeed.TokenIds("ids")
        (batch,) = tokenfeed.Dataset(
            tokenfeed.Tokenizer(replica.address), "ids.jsonl", plan, columns=columns, **options
        )
        return batch.labels.tolist()

    assert read({"labels": [-100, -100, 7]}) == [[-100, -100, 7]]
    assert read({"labels": 1}) == read({"labels": [0, 1, 1]}, extra_keys=["labels"]) == [[-100, 6, 7]]
    with pytest.raises(tokenfeed.Error, match="name them as an extra key"):
        read({"labels": [0, 1, 1]})
    with pytest.raises(tokenfeed.Error, match='"assistant_masks", which would be lost'):
        read({"assistant_masks": [0, 1, 1]})
