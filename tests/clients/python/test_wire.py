import pytest

from support.server import pb
from tokenfeed._wire import serialize_inputs


def test_texts_are_serialized_as_protobuf_does_at_every_change_in_a_length():
    texts = ["é" * 3, *("a" * (size + step) for size in (4, 1 << 7, 1 << 14, 1 << 21) for step in range(-4, 2))]
    assert serialize_inputs(texts) == pb.CollateRequest(inputs=[{"text": text} for text in texts]).SerializeToString()


def test_other_inputs_go_through_messages_and_name_the_bad_one():
    request = pb.CollateRequest.FromString(serialize_inputs(["a", ("b", "c")]))
    assert [each.WhichOneof("kind") for each in request.inputs] == ["text", "pair"]
    with pytest.raises(ValueError, match="input 1"):
        serialize_inputs(["a", "\ud800"])


def test_a_record_keeps_its_labels_in_a_call(tokenizer):
    record = {"text": [5, 6, 7], "labels": [-100, -100, 7]}
    assert tokenizer([record], return_labels=True)["labels"] == [record["labels"]]
