"""The server's cost in CPU time, beside the reference in process."""

from statistics import median

from bench.contenders import REFERENCE, reference_ids, require_same, run_peer
from bench.cpu import cpu_seconds
from bench.report import table
from support.server import pb, serve

FIELDS = {"ids": [pb.FIELD_IDS], "offsets": [pb.FIELD_IDS, pb.FIELD_OFFSETS]}


def first_pass(model, corpus, mode):
    """MB of text per CPU second of a fresh server."""
    options = {"fields": FIELDS[mode], "add_special_tokens": False}
    requests = [
        pb.CollateRequest(inputs=[{"text": text} for text in texts], options=options, collation={"unpadded": {}})
        for texts in corpus.requests()
    ]
    with serve({model.name: model.file}) as server:
        start = cpu_seconds(server.process.pid)
        ids = [server.stub.Collate(request).batch.input_ids.data for request in requests]
        seconds = cpu_seconds(server.process.pid) - start
    require_same(f"{model.name} through the server", b"".join(ids), reference_ids(model, corpus))
    return corpus.size / 1e6 / seconds


def collate(models, texts, runs):
    def row(model):
        figures = []
        for mode in FIELDS:
            # The reference's speed is steady, so it gets a few seconds of the corpus once.
            theirs = run_peer(REFERENCE, model, texts[0], mode, seconds=2).speed
            ours = median(first_pass(model, texts[0], mode) for _ in range(runs))
            figures += [ours, theirs, ours / theirs]
        return model.name, *figures

    columns = ["tokenizer", "ids", "encode_batch_fast", "ratio", "with offsets", "encode_batch", "ratio "]
    table(f"Collate of {texts[0].name}, MB per CPU second of the server", columns, map(row, models))
