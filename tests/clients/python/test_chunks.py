import pytest

import tokenfeed
from clients.python.replica import sentences
from tokenfeed import _chunks

DOCUMENTS = [". ".join(sentences(12, longest=8)), "", " 🙂 wörld\n\nand more "]


def test_chunks_are_slices_whose_rows_are_those_of_a_call(wordpiece):
    chunks = wordpiece.chunk(DOCUMENTS, 24, overlap_tokens=4, prefix="to ", return_tensors="np")
    assert [chunk.text for chunk in chunks] == [DOCUMENTS[it.input_index][it.start : it.end] for it in chunks]
    assert (len(chunks) > 3, chunks[-1].text) == (True, DOCUMENTS[2].strip())
    alone = wordpiece(["to " + chunk.text for chunk in chunks], padding=True)
    assert {key: rows.tolist() for key, rows in chunks.batch.items()} == alone
    assert [chunk.tokens for chunk in chunks] == list(map(sum, alone.attention_mask))


def test_many_calls_give_the_chunks_of_one_and_number_a_bad_input_alike(tokenizer, monkeypatch):
    whole = tokenizer.chunk(DOCUMENTS, 16)
    monkeypatch.setattr(_chunks, "_CHARACTERS_PER_CALL", 10)
    assert tokenizer.chunk(iter(DOCUMENTS), 16) == whole
    with pytest.raises(tokenfeed.Error, match="input 2: its character at byte 1 does not fit"):
        tokenizer.chunk(["a b c", "d", " 🙂"], 2)


def test_one_text_is_one_document_and_anything_else_is_refused(tokenizer):
    assert [chunk.text for chunk in tokenizer.chunk("One two", 99)] == ["One two"]
    assert tokenizer.chunk([], 99) == []
    with pytest.raises(TypeError, match="input 0 is a tuple"):
        tokenizer.chunk([("a", "b")], 99)
