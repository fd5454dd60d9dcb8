"""--max-memory, on a server that is a process of its own."""

import asyncio
import re

import grpc
import pytest
import tokenizers

from support.command import BPE, failure
from support.datasets import read_dataset, refusal
from support.programs import REFERENCE, loopback, peak_resident_bytes
from support.server import pb, serve, services

LIMIT = 200 << 20
FLAGS = [f"--max-memory={LIMIT}", "--threads=2"]


def gauge(server, name):
    return float(re.search(rf"^tokenfeed_{name} (.*)", server.metrics(), re.MULTILINE)[1])


def check_is_unharmed(server):
    reply = server.stub.Encode(pb.EncodeRequest(inputs=[{"text": "Hello, world"}]))
    assert reply.encodings[0].ids == REFERENCE.encode("Hello, world").ids
    assert peak_resident_bytes(server.process.pid) < LIMIT


def test_a_text_that_a_normalizer_multiplies_is_refused_by_name(tmp_path):
    tokenizer = tokenizers.Tokenizer.from_file(str(BPE / "tokenizer.json"))
    tokenizer.normalizer = tokenizers.normalizers.NFKC()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    with serve({"nfkc": tmp_path}, *FLAGS) as server:
        request = pb.EncodeRequest(inputs=[{"text": "\ufdfa" * 2_700_000}], options={"fields": ["FIELD_OFFSETS"]})
        for call in [server.stub.Encode.future(request) for _ in range(3)]:
            assert "--max-memory" in call.exception().details()
        with pytest.raises(grpc.RpcError, match=r"RESOURCE_EXHAUSTED(?s:.*)--max-memory"):
            server.stub.Encode(request)
        check_is_unharmed(server)


def test_an_epochs_plan_is_counted(tmp_path):
    (tmp_path / "long.txt").write_text(("\x01" * 100_000 + "\n") * 150)
    with serve({"bpe": BPE}, *FLAGS, "--data-root", tmp_path, "--cache-dir", tmp_path / "cache") as server:

        def first_batch(length):
            request = pb.ReadDatasetRequest(dataset={"files": ["long.txt"]}, plan={"packing": {"max_length": length}})
            return next(reply.batch for reply in server.stub.ReadDataset(request) if reply.HasField("batch"))

        with pytest.raises(grpc.RpcError, match=r"RESOURCE_EXHAUSTED(?s:.*)--max-memory"):
            first_batch(1)
        assert first_batch(512).packed.seq_len == 512
        check_is_unharmed(server)


def test_the_largest_zstd_window_is_refused_before_it_is_resident(tmp_path):
    header = bytes.fromhex("28b52ffd00a8")  # A frame with a window of 2 GiB, as from --long=31.
    repeated = bytes.fromhex("020010") + b"\n"  # A block that unpacks to 128 KiB of blank lines.
    last = bytes.fromhex("090000") + b"a"
    (tmp_path / "a.txt.zst").write_bytes(header + repeated * (2 * LIMIT >> 17) + last)
    data = ["--data-root", tmp_path, "--cache-dir", tmp_path / "cache"]
    with serve({"bpe": BPE}, *FLAGS, *data) as server:
        assert "--max-memory" in refusal(read_dataset, server, "a.txt.zst", code=grpc.StatusCode.RESOURCE_EXHAUSTED)
        check_is_unharmed(server)
    (tmp_path / "a.txt.zst").write_bytes(header + repeated + last)
    with serve({"bpe": BPE}, "--max-memory=4GiB", *data) as server:
        assert len(read_dataset(server, "a.txt.zst")["batch"]) == 1


def test_what_a_request_parses_into_is_counted(tmp_path):
    files = b"\x0a\x00" * (1 << 23)  # Each empty name takes thirty times its size.
    request = b"\x0a\x80\x80\x80\x08" + files
    assert len(pb.ReadDatasetRequest.FromString(request).dataset.files) == 1 << 23
    with serve({"bpe": BPE}, *FLAGS, "--data-root", tmp_path, "--cache-dir", tmp_path / "cache") as server:
        with pytest.raises(grpc.RpcError, match="--max-memory"):
            next(server.channel.unary_stream("/tokenfeed.v1.TokenizerService/ReadDataset")(request))
        check_is_unharmed(server)


def test_compressed_zeros_take_no_memory_on_either_port():
    health = loopback()
    zeros = bytes(2 * LIMIT)
    flags = [*FLAGS, "--max-request-bytes=16MiB", "--health-listen", health]
    with serve({"bpe": BPE}, *flags) as server, grpc.insecure_channel(health) as probe:
        for channel, method in [
            (probe, "/grpc.health.v1.Health/Check"),
            (server.channel, "/tokenfeed.v1.TokenizerService/Encode"),
        ]:
            with pytest.raises(grpc.RpcError, match=r"RESOURCE_EXHAUSTED(?s:.*)--max-request-bytes"):
                channel.unary_unary(method)(zeros, compression=grpc.Compression.Gzip)
        check_is_unharmed(server)


def test_ten_thousand_paused_streams_are_held_and_go_on():
    async def pause_and_go_on(server):
        async with grpc.aio.insecure_channel(server.address) as channel:
            streams = [services.TokenizerServiceStub(channel).DecodeStream() for _ in range(10_000)]

            async def step(stream, token):
                await stream.write(pb.DecodeStreamRequest(ids=[token]))
                return (await stream.read()).text

            for token in (70, 71):
                texts = set()
                for first in range(0, len(streams), 500):
                    texts.update(await asyncio.gather(*(step(it, token) for it in streams[first : first + 500])))
                assert texts == {REFERENCE.decode([token])}
                assert gauge(server, "open_streams") == len(streams)

    with serve({"bpe": BPE}, "--max-memory=1GB", "--stall-timeout=1ms") as server:
        asyncio.run(pause_and_go_on(server))


def test_other_budgets_follow_unless_they_are_given():
    with serve({"bpe": BPE}, "--max-memory=256MiB") as server:
        assert (gauge(server, "max_inflight_bytes"), gauge(server, "max_streams")) == (128 << 20, 4096)
        assert 0 < gauge(server, "memory_bytes") < gauge(server, "max_memory_bytes") == 256 << 20
    with serve({"bpe": BPE}, "--max-memory=256MiB", "--max-inflight-bytes=1GiB", "--max-streams=7") as server:
        assert (gauge(server, "max_inflight_bytes"), gauge(server, "max_streams")) == (1 << 30, 7)


def test_a_limit_that_the_tokenizers_exceed_stops_the_start():
    assert "--max-memory" in failure("serve", "--max-memory=8MiB", "--listen", loopback())
