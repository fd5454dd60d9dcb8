import numpy as np
import pyarrow
import pyarrow.parquet
import pytest

import tokenfeed
from tokenfeed import Collation, Packing, TokenIds, Words

LABELLED = Collation(fields=["input_ids", "labels"])


def test_every_form_of_labelled_ids_is_the_same_input(tokenizer):
    forms = [
        TokenIds([10, 11], [-100, 11]),
        TokenIds(np.array([10, 11]), np.array([-100, 11])),
        TokenIds([10, 11], exclude_from_loss=[True, False]),
        {"ids": [10, 11], "labels": [-100, 11]},
    ]
    (batch,) = tokenizer.stream(forms, LABELLED, columns=TokenIds("ids", "labels"))
    assert batch.labels.tolist() == [[-100, 11]] * len(forms)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (TokenIds([10, 11], [11, -100]), "labels must not be shifted"),
        (TokenIds([10, 11], [10]), "2 ids, but 1 labels"),
        (TokenIds([10, 11], exclude_from_loss=[]), "2 ids, but 0 exclude_from_loss"),
        (TokenIds([10], [10], exclude_from_loss=[True]), "not both"),
        (TokenIds([10], exclude_from_loss=[10]), "must be a list of bool"),
        ({"ids": [10], "labels": None}, "'labels' is null"),
        (Words("one text"), "must be a list of str"),
    ],
)
def test_ids_and_words_are_not_misread(tokenizer, value, message):
    with pytest.raises(ValueError, match=message):
        tokenizer.pack([value], Packing(8), columns=TokenIds("ids", "labels"))


def test_words(wordpiece):
    words = [["the", "tokenizers"], []]
    (batch,) = wordpiece.stream([{"w": each} for each in words], Collation(), columns=Words("w"))
    assert batch.input_ids.tolist() == wordpiece(words, is_split_into_words=True, padding=True).input_ids


def test_a_key_may_be_nested_but_an_exact_one_wins(tokenizer, tmp_path):
    pyarrow.parquet.write_table(pyarrow.table({"meta": [{"text": "inner"}]}), tmp_path / "a.parquet")
    for records, text in [
        (tmp_path / "a.parquet", "inner"),
        ([{"meta": {"text": "inner"}, "meta.text": "exact"}], "exact"),
    ]:
        (batch,) = tokenizer.stream(records, Collation(), columns="meta.text")
        assert tokenizer.decode(batch.input_ids[0]) == text
    with pytest.raises(ValueError, match=r"no key 'meta\.text'"):
        tokenizer.pack([{"meta": "text"}], Packing(8), columns="meta.text")


def test_only_the_server_reads_groups(tokenizer):
    with pytest.raises(TypeError, match="Only a Dataset or a Source"):
        tokenizer.stream([], Collation(), columns={"a": "text"})


@pytest.mark.parametrize("columns", ["input_ids", tokenfeed.TokenIds("input_ids")])
def test_ids_take_the_labels_beside_them_or_raise(tokenizer, columns):
    def labels_of(**beside):
        return tokenizer.pack(
            [{"input_ids": [5, 6, 7], **beside}], tokenfeed.Packing(3), columns=columns
        ).labels.tolist()

    assert labels_of(labels=[-100, -100, 7]) == [[-100, -100, 7]]
    assert labels_of(labels=1) == labels_of() == [[-100, 6, 7]]
    with pytest.raises(ValueError, match="must not be shifted"):
        labels_of(labels=[6, 7, -100])
    with pytest.raises(ValueError, match="completion_mask, which would be lost"):
        labels_of(completion_mask=[0, 0, 1])
