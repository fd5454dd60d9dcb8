"""Each kind of column gives what the same input gives in a request, from every format."""

import bz2
import csv
import datetime
import decimal
import json

import grpc
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.datasets import make_texts, read_dataset, refusal, values, write_lines
from support.server import FIXTURES, pb, serve

TEMPLATE = "{% for m in messages %}<|endoftext|>{{ m.role }}: {{ m.content }}\n{% endfor %}"
OPTIONS = {"fields": [pb.FIELD_IDS, pb.FIELD_LABELS, pb.FIELD_WORD_IDS, pb.FIELD_OFFSETS]}
PLAN = {"options": OPTIONS, "collation": {"append_eos": True, "first_position": 2}, "batch_size": 1000}
QUESTION, ANSWER = {"role": "user", "content": "the"}, {"role": "assistant", "content": "token feed"}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.fixture(scope="module")
def server(root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    (folder / "chat.jinja").write_text(TEMPLATE)
    (folder / "dated.jinja").write_text("{{ strftime_now('%Y') }}" + TEMPLATE)
    flags = ["--data-root", root, "--cache-dir", folder, f"--chat-template=bpe={folder}/chat.jinja"]
    tokenizers = {"bpe": FIXTURES / "byte_bpe", "plain": FIXTURES / "wordpiece"}
    with serve(tokenizers, *flags, f"--chat-template=dated={folder}/dated.jinja") as running:
        yield running


def collated(server, *inputs):
    request = pb.CollateRequest(inputs=inputs, options=OPTIONS, collation=PLAN["collation"])
    return server.stub.Collate(request).batch


def chat(*messages):
    return {"chat": {"messages_json": json.dumps(messages)}}


def extras(found):
    return [json.loads(each) for batch in found["batch"] for each in batch.extras_json]


KINDS = [
    ({"text_key": "m.t"}, {"m": {"t": "the feed"}}, {"text": "the feed"}),
    ({"words_key": "w"}, {"w": ["naïve", 'a"b']}, {"words": {"items": ["naïve", 'a"b']}}),
    ({"token_ids_keys": {"first": "i"}}, {"i": [5, 6]}, {"token_ids": {"ids": [5, 6]}}),
    (
        {"token_ids_keys": {"first": "i", "second": "l"}},
        {"i": [5, 6, 7], "l": [-100, 6, -100]},
        {"token_ids": {"ids": [5, 6, 7], "exclude_from_loss": [True, False, True]}},
    ),
    ({"chat_keys": {"messages_key": "m", "tools_key": "absent"}}, {"m": [QUESTION, ANSWER]}, chat(QUESTION, ANSWER)),
    (
        {"chat_keys": {"messages_key": "m"}},
        {"m": [{"from": "human", "value": "the"}, {"from": "GPT", "value": "token feed"}]},
        chat(QUESTION, ANSWER),
    ),
    (
        {"chat_keys": {"messages_key": "m"}},
        {"m": [{"from": "gpt", "value": "token feed"}], "system": "of"},
        chat({"role": "system", "content": "of"}, ANSWER),
    ),
    (
        {"chat_keys": {"messages_key": "m", "prompt_key": "p"}},
        {"p": [QUESTION, ANSWER, QUESTION], "m": [ANSWER]},
        chat(QUESTION, ANSWER | {"weight": 0}, QUESTION, ANSWER),
    ),
]


@pytest.mark.parametrize(("column", "record", "same"), KINDS)
def test_a_column_gives_what_its_input_does(server, root, column, record, same):
    write_lines(root / "kind.jsonl", [record] * 2)
    pq.write_table(pa.Table.from_pylist([record] * 2), root / "kind.parquet")
    for file in ("kind.jsonl", "kind.parquet"):
        assert read_dataset(server, file, PLAN, column=column)["batch"][0].encoded == collated(server, same, same)


@pytest.mark.parametrize(
    ("column", "record", "reason"),
    [
        ({"text_key": "t"}, {"t": None}, 'the value of "t" is not a string'),
        ({"words_key": "w"}, {"w": ["a", 1]}, "not a list of strings"),
        ({"token_ids_keys": {"first": "i"}}, {"i": [-100]}, "it has -100"),
        ({"token_ids_keys": {"first": "i"}}, {"i": [10**6]}, "1000000"),
        ({"token_ids_keys": {"first": "i", "second": "l"}}, {"i": [5, 6], "l": [6]}, "a list of 2 labels"),
        ({"token_ids_keys": {"first": "i", "second": "l"}}, {"i": [5, 6], "l": [6, -100]}, "must not be shifted"),
        ({"chat_keys": {"messages_key": "m"}}, {"m": [{"from": "function_call", "value": "{}"}]}, "function_call"),
        ({"chat_keys": {"messages_key": "m"}}, {"m": None}, "not a list of messages"),
    ],
)
def test_a_bad_value_is_named(server, root, column, record, reason):
    write_lines(root / "bad.jsonl", [record])
    message = refusal(read_dataset, server, "bad.jsonl", column=column)
    assert message.startswith("bad.jsonl:1: ")
    assert reason in message


def test_chats_need_a_template_and_a_fixed_date(server, root):
    write_lines(root / "chats.jsonl", [{"m": [QUESTION, ANSWER]}])

    def read(tokenizer="bpe", **options):
        plan = {"tokenizer": tokenizer, "options": {"chat": options}, "skip_bad_inputs": True}
        return read_dataset(server, "chats.jsonl", plan, column={"chat_keys": {"messages_key": "m"}})["epoch"][0]

    assert "template" in refusal(read, "plain", code=grpc.StatusCode.FAILED_PRECONDITION)
    assert "`now`" in refusal(read, template_name="dated")
    changes = [{}, {"loss": pb.CHAT_LOSS_ALL}, *({"template_name": "dated", "now": now} for now in (0, 10**9))]
    assert len({read(**options).fingerprint for options in changes}) == len(changes)


def test_every_format_gives_the_same_batches_and_extras(server, root):
    records = [{"id": i, "score": i / 4, "text": text} for i, text in enumerate(make_texts(3000, 60))]
    table = pa.Table.from_pylist(records)
    lines = write_lines(root / "same.jsonl", records)
    (root / "same.jsonl.bz2").write_bytes(bz2.compress(lines.read_bytes()))
    (root / "same.json").write_text("\ufeff" + json.dumps(records, indent=1))
    pq.write_table(table, root / "same.parquet", row_group_size=700, compression="zstd")
    (root / "saved").mkdir()
    (root / "saved" / "state.json").write_text("{}")
    for name, new in (("saved/data-00000-of-00001.arrow", pa.ipc.new_stream), ("same.arrow", pa.ipc.new_file)):
        with new(root / name, table.schema) as out:
            out.write_table(table, max_chunksize=900)
    for name, delimiter in (("same.csv", ";"), ("same.tsv", "\t")):
        with (root / name).open("w", newline="", encoding="utf-8-sig") as out:
            csv.writer(out, delimiter=delimiter).writerows([records[0], *(each.values() for each in records)])

    def read(file):
        found = read_dataset(server, file, PLAN, extra_keys=["id", "score"], holdout={"fraction": 0.1})
        return [batch.encoded for batch in found["batch"]], extras(found), found["epoch"][0].records

    batches, kept, count = expected = read("same.jsonl")
    assert 2650 < count == len(kept) < 2750
    assert [index for batch in batches for index in batch.input_indices] == [each["id"] for each in kept]
    for file in ("same.jsonl.bz2", "same.json", "same.parquet", "saved", "same.arrow", "same.csv", "same.tsv"):
        assert read(file) == expected, file


def test_extras_of_any_type_are_json(server, root):
    columns = {
        "text": pa.array(["a"]).dictionary_encode(),
        "day": [datetime.date(2020, 1, 2)],
        "price": [decimal.Decimal("1.50")],
        "nan": [float("nan")],
        "none": [None],
        "tags": pa.array([[("k", [True, None])]], pa.map_(pa.string(), pa.list_(pa.bool_()))),
    }
    pq.write_table(pa.table(columns), root / "types.parquet")
    assert extras(read_dataset(server, "types.parquet", extra_keys=list(columns))) == [
        {"text": "a", "day": "2020-01-02", "price": "1.50", "nan": None, "none": None, "tags": {"k": [True, None]}}
    ]
    (root / "zip.csv").write_text("text,zip\na,007\nb,-7\nc,\nd,1e-05\n")
    assert extras(read_dataset(server, "zip.csv", extra_keys=["zip"])) == [
        {"zip": "007"},
        {"zip": -7},
        {"zip": ""},
        {"zip": 1e-5},
    ]


def test_a_holdout_goes_by_a_chats_values_not_their_spelling(server, root):
    chats = [[{"role": "user", "content": text}, ANSWER] for text in make_texts(60)]
    chats[0][0] |= {"name": "so that a table has nulls in the others"}
    pq.write_table(pa.table({"m": chats}), root / "held.parquet")
    for each in chats[1:]:
        each[:] = [{"value": each[0]["content"], "from": "human"}, dict(reversed(ANSWER.items()))]
    write_lines(root / "held.jsonl", [{"m": each, "t": []} for each in chats])

    def side(file, take):
        holdout = {"fraction": 0.5, "take": take}
        found = read_dataset(
            server, file, PLAN, column={"chat_keys": {"messages_key": "m", "tools_key": "t"}}, holdout=holdout
        )
        return list(found["batch"][0].encoded.input_indices)

    assert sorted(side("held.jsonl", True) + side("held.parquet", False)) == list(range(60))


def test_a_group_is_kept_or_skipped_whole_and_has_a_filler(server, root):
    write_lines(root / "pairs.jsonl", [{"q": "the", "a": " of", "b": " feed"}, {"q": "the", "a": " of", "b": ""}])
    group = {"columns": [{"prompt_completion_keys": {"first": "q", "second": key}} for key in "ab"]}
    plan = {"options": OPTIONS, "skip_unlabelled": True}

    def read(rank):
        return read_dataset(server, "pairs.jsonl", plan, {"rank": rank, "world_size": 2}, group=group, extra_keys=["q"])

    assert [each.reason for each in read(0)["skipped"]] == [
        "pairs.jsonl:2: column 1: none of the tokens that it keeps has a label"
    ]
    assert [list(part.input_indices) for part in read(0)["batch"][0].group.parts] == [[0], [0]]
    (filler,) = read(1)["batch"]
    assert ([values(part.labels) for part in filler.group.parts], filler.extras_json) == ([[[-100]]] * 2, ["{}"])
    assert "collation" in refusal(read_dataset, server, "pairs.jsonl", {"packing": {"max_length": 8}}, group=group)


def test_a_stream_skips_what_has_no_label_even_without_the_field(server):
    inputs = [{"token_ids": {"ids": [5, 6, 7], "exclude_from_loss": [True, True, False]}}, {"text": "the"}]
    plan = {"collation": {"fixed": 2}, "skip_unlabelled": True}
    skipped, batch = server.stub.StreamBatches(iter([pb.StreamBatchesRequest(plan=plan, inputs=inputs)]))
    assert (skipped.skipped.index, batch.batch.encoded.input_indices) == (0, [1])
