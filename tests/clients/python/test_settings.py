import shutil

import pytest

import tokenfeed
from clients.python.replica import SAMPLES, Replica, write_records
from tokenfeed import Collation, Packing

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
TEXTS = ["a b c d e", "a"]


def test_assigned_settings_reach_calls_and_the_defaults_of_plans(replica, data):
    write_records(data / "a.jsonl", [{"text": text} for text in TEXTS])
    tokenizer = tokenfeed.Tokenizer(replica.address)
    made_before = tokenfeed.Dataset(tokenizer, "a.jsonl", Collation(3))
    (long, (short,)), pad = tokenizer(TEXTS).input_ids, tokenizer.convert_tokens_to_ids("!")
    tokenizer.padding_side = tokenizer.truncation_side = "left"
    tokenizer.pad_token, tokenizer.model_max_length = "!", 3

    expected = [long[-3:], [pad, pad, short]]
    assert (tokenizer.pad_token_id, tokenizer(TEXTS, padding=True, truncation=True).input_ids) == (pad, expected)
    for (batch,) in (tokenizer.stream(TEXTS, Collation(3)), made_before):
        assert batch.input_ids.tolist() == expected
    assert tokenizer.encodings(TEXTS, max_length=3)[0].ids == long[-3:]
    assert tokenizer.pack(["a"], Packing(2)).input_ids.tolist() == [[short, pad]]
    (batch,) = tokenizer.stream(TEXTS, Collation(2, padding_side="right", truncation_side="right", pad_token_id=7))
    assert batch.input_ids.tolist() == [long[:2], [short, 7]]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("padding_side", "up"),
        ("pad_token", "[NEW]"),
        ("pad_token_id", 10**6),
        ("pad_token", None),
        ("model_max_length", 0),
    ],
)
def test_a_bad_value_is_refused(tokenizer, name, value):
    with pytest.raises(ValueError, match=f"{name} is"):
        setattr(tokenizer, name, value)


@pytest.mark.parametrize("name", ["eos_token", "eos_token_id", "chat_template", "add_bos_token", "add_prefix_space"])
def test_what_only_the_server_could_change_is_refused_but_stays_a_subclasss_own(tokenizer, name):
    class Mine(tokenfeed.Tokenizer):
        pass

    with pytest.raises(AttributeError, match="from_transformers"):
        setattr(tokenizer, name, "x")
    with pytest.warns(UserWarning, match="changes no result"):
        setattr(mine := Mine(), name, "x")
    assert getattr(mine, name) == "x"


def test_what_only_transformers_has_says_so(tokenizer):
    with pytest.raises(AttributeError, match="only a transformers tokenizer has add_tokens"):
        tokenizer.add_tokens(["x"])
    assert not hasattr(tokenizer, "other")


def test_any_other_attribute_stays_with_a_warning(tokenizer):
    with pytest.warns(UserWarning, match="no setting 'padding_size'") as caught:
        tokenizer.padding_size = "left"
    assert (tokenizer.padding_size, caught[0].filename) == ("left", __file__)


def test_the_files_side_is_taken_by_a_private_server_and_warned_of_at_an_address(tmp_path):
    folder = shutil.copytree(SAMPLES["byte_bpe"], tmp_path / "model")
    (folder / "tokenizer_config.json").write_text('{"padding_side": "left"}')
    assert tokenfeed.Tokenizer.from_pretrained(folder)(TEXTS, padding=True).attention_mask[1][0] == 0
    with Replica() as server, tokenfeed.Tokenizer(server.address) as tokenizer:
        server.start({"model": folder})
        tokenizer(TEXTS)
        with pytest.warns(UserWarning, match='but "left" in transformers'):
            assert tokenizer(TEXTS, padding=True).attention_mask[1][0] == 1


def test_token_types_are_given_by_a_private_server_and_warned_of_at_an_address(replica, data):
    (batch,) = tokenfeed.Tokenizer.from_pretrained(SAMPLES["wordpiece"]).stream([("a", "b")], Collation())
    assert batch.token_type_ids.tolist() == [[0, 0, 0, 1, 1]]

    write_records(data / "a.jsonl", [{"a": "a"}])
    tokenizer = tokenfeed.Tokenizer(replica.address, name="wordpiece")
    for read in (
        lambda: list(tokenizer.stream([("a", "b")], Collation())),
        lambda: tokenizer.pack([("a", "b")], Packing(8)),
        lambda: list(tokenfeed.Dataset(tokenizer, "a.jsonl", Collation(), columns=("a", "a"))),
    ):
        with pytest.warns(UserWarning, match="token_type_ids, which a plan leaves out"):
            read()
    list(tokenizer.stream(["a"], Collation()))
    list(tokenizer.stream([("a", "b")], Collation(fields=["input_ids", "attention_mask"])))
