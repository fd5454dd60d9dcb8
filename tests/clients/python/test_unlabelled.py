import pytest

import tokenfeed
from clients.python.replica import write_records
from tokenfeed import Collation, Packing, PromptCompletion

RECORDS = [{"q": "a", "a": " b"}, {"q": "a " * 20, "a": "b"}]
COLUMNS = PromptCompletion("q", "a")
FIELDS = ["input_ids", "labels"]


@pytest.mark.parametrize("plan", [Collation(8, fields=FIELDS), Packing(8, overlong="truncate")])
def test_each_reader_names_a_row_that_lost_its_labels(replica, data, plan, caplog):
    write_records(data / "a.jsonl", RECORDS)
    with tokenfeed.Tokenizer(replica.address) as tokenizer:
        list(tokenizer.stream(RECORDS, plan, columns=COLUMNS))
        list(tokenfeed.Dataset(tokenizer, "a.jsonl", plan, columns=COLUMNS, world_size=1, rank=0))
        list(tokenfeed.Mixture(tokenizer, [tokenfeed.Source("s", "a.jsonl", columns=COLUMNS, passes=1)], plan))
    names = [message.partition(" has a row with no label left")[0] for message in caplog.messages]
    assert names == ["input 1", "record 1", "the record at 22 in 'a.jsonl', of source 's'"]


def test_windows_before_the_labels_are_no_loss(tokenizer, caplog):
    (batch,) = tokenizer.stream(RECORDS, Collation(8, fields=FIELDS, return_overflowing_tokens=True), columns=COLUMNS)
    assert 0 in batch.label_counts
    assert not caplog.messages
