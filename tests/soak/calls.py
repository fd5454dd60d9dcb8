"""Calls of every RPC and of many sizes, each with the replies that an idle server gives."""

import dataclasses
import json
import random
import zlib

import tokenizers

from parity import texts
from support.server import pb
from support.workloads import SERVICE

TEXTS = [" ".join(texts.mixtures(seed, random.Random(seed).randint(1, 30))) for seed in range(300)]


@dataclasses.dataclass(frozen=True)
class Call:
    method: str
    requests: list[bytes]
    digest: int = 0

    def digest_of(self, replies):
        digest = 0
        for reply in replies:
            if self.method.endswith("ListTokenizers"):  # Its maps come in no fixed order.
                reply = pb.ListTokenizersResponse.FromString(reply).SerializeToString(deterministic=True)
            # Progress is reported at no fixed times.
            if not (self.method.endswith("ReadDataset") and reply.startswith(b"\x0a")):
                digest = zlib.crc32(reply, digest)
        return digest

    def is_answered_by(self, replies):
        return self.digest_of(replies) == self.digest


def write_dataset(folder):
    (folder / "data.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in TEXTS))


class Calls:
    def __init__(self, server, tokenizer):
        self._server = server
        inputs = [{"text": text} for text in TEXTS]
        reference = tokenizers.Tokenizer.from_file(str(tokenizer / "tokenizer.json"))
        ids = [encoding.ids for encoding in reference.encode_batch(TEXTS)]
        reply = server.stub.Encode(pb.EncodeRequest(inputs=inputs), metadata=server.metadata)
        assert [each.ids for each in reply.encodings] == ids

        padded = {"fixed": 128, "return_overflowing": True, "stride": 8, "pad_token_id": 0}
        packed = {"max_length": 512, "pad_token_id": 0}
        self.usual = [self._learn("ListTokenizers", pb.ListTokenizersRequest())]
        for count in (1, 3, 20, 300):
            some = inputs[-count:]
            chunks = [pb.StreamBatchesRequest(inputs=some[start::4]) for start in range(4)]
            dataset = {"dataset": {"files": ["data.jsonl"]}, "shuffle_seed": count, "world_size": 4}
            self.usual += [
                self._learn("Encode", pb.EncodeRequest(inputs=some, options={"fields": range(1, 9)})),
                self._learn("CountTokens", pb.CountTokensRequest(inputs=some)),
                self._learn("Decode", pb.DecodeRequest(sequences=[{"ids": each} for each in ids[:count]])),
                self._learn("DecodeStream", *(pb.DecodeStreamRequest(ids=[each]) for each in ids[count - 1][:8])),
                self._learn("Collate", pb.CollateRequest(inputs=some, collation=padded)),
                self._learn("Pack", pb.PackRequest(inputs=some, packing=packed)),
                self._learn("StreamBatches", pb.StreamBatchesRequest(plan={"packing": packed}), *chunks),
                self._learn("ReadDataset", pb.ReadDatasetRequest(plan={"packing": packed}, **dataset)),
            ]
        many = inputs * (20_000_000 // sum(len(text.encode()) for text in TEXTS))
        wide = {"fixed": 50_000, "pad_token_id": 0}
        # Tens of megabytes each, in or out.
        self.large = [
            self._learn("CountTokens", pb.CountTokensRequest(inputs=many)),
            self._learn("Collate", pb.CollateRequest(inputs=inputs, collation=wide)),
            self._learn("StreamBatches", pb.StreamBatchesRequest(plan={"collation": wide}, inputs=inputs)),
        ]
        huge = pb.CountTokensRequest(inputs=[{"text": "a " * 35_000_000}]).SerializeToString()
        greedy = pb.CollateRequest(inputs=inputs, collation={"fixed": 10**8, "pad_token_id": 0}).SerializeToString()
        self.oversized = [Call(SERVICE + "CountTokens", [huge]), Call(SERVICE + "Collate", [greedy])]
        self.oversized.append(Call(SERVICE + "StreamBatches", [b"", huge]))

    def _learn(self, method, *requests):
        call = Call(SERVICE + method, [request.SerializeToString() for request in requests])
        replies = self._server.channel.stream_stream(call.method)(iter(call.requests), metadata=self._server.metadata)
        return dataclasses.replace(call, digest=call.digest_of(replies))
