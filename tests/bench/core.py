"""The core library beside its peers."""

import dataclasses
import subprocess
from statistics import median

from bench import corpus as corpora
from bench.contenders import CORE_BENCH, REFERENCE, WORK, reference_ids, require_same, run_core, run_peer
from bench.peers import PEERS
from bench.report import table

UNSUPPORTED, WRONG = "–", "wrong"


def race(model, corpus, runs):
    """One row of the encoding table."""
    wanted = reference_ids(model, corpus)
    speeds = {name: [] for name in ("ids", "offsets", *PEERS)}
    verdicts, peers = {}, list(PEERS)
    for _ in range(runs):
        for mode in ("ids", "offsets"):
            done = run_core(model, corpus, mode)
            require_same(f"{model.name} on {corpus.name}", done.result, wanted)
            speeds[mode].append(done.speed)
        for peer in peers:
            done = run_peer(peer, model, corpus)
            if done and wanted.startswith(done.result):
                speeds[peer].append(done.speed)
            else:
                verdicts[peer] = WRONG if done else UNSUPPORTED
        fastest = max(median(speeds[peer]) for peer in peers if speeds[peer])
        # Only those that could be the fastest are run again.
        peers = [peer for peer in peers if peer not in verdicts and median(speeds[peer]) > fastest / 2]
    ids, offsets, *others = (verdicts.get(name) or median(values) for name, values in speeds.items())
    return model.name, corpus.name, ids, offsets, *others, ids / fastest, offsets / ids


def encoding(models, texts, runs):
    columns = ["tokenizer", "corpus", "tokenfeed", "with offsets", *PEERS, "× fastest peer", "offsets ÷ ids"]
    rows = (race(model, corpus, runs) for model in models for corpus in texts)
    return table("Encoding on one thread, MB/s", columns, rows)


def threads(models, texts, runs):
    shapes = [texts[0], corpora.as_one_document(texts[0], WORK)]

    def gain(model, corpus):
        passes = [[run_core(model, corpus, threads=count) for count in (1, 2)] for _ in range(runs)]
        require_same(f"{model.name} on two threads", passes[0][1].result, passes[0][0].result)
        return median(two.speed / one.speed for one, two in passes)

    rows = ((model.name, *(gain(model, corpus) for corpus in shapes)) for model in models)
    table(f"Two threads ÷ one, on {texts[0].name}", ["tokenizer", "many documents", "one document"], rows)


def kernels(models, texts, runs):
    names = subprocess.check_output([CORE_BENCH, "instruction-sets"], text=True).split()

    def row(model, corpus):
        passes = [[run_core(model, corpus, instruction_set=name) for name in names] for _ in range(runs)]
        for name, done in zip(names, passes[0], strict=True):
            require_same(f"{model.name} with {name}", done.result, reference_ids(model, corpus))
        return model.name, corpus.name, *(median(done.speed for done in side) for side in zip(*passes, strict=True))

    table("By instruction set, MB/s", ["tokenizer", "corpus", *names], (row(models[0], corpus) for corpus in texts))


def sentencepiece(models, texts, runs, model):
    """A SentencePiece model's own file, beside the tokenizer.json that was made of it and beside the library."""

    def row(corpus):
        native = dataclasses.replace(model, file=model.sentencepiece_file)
        passes = [
            (run_core(native, corpus), run_core(model, corpus), run_peer("sentencepiece", model, corpus))
            for _ in range(runs)
        ]
        own_ids, _, library_ids = (done.result for done in passes[0])
        require_same(f"{native.file.name} on {corpus.name}", own_ids[: len(library_ids)], library_ids)
        own, converted, library = (median(done.speed for done in side) for side in zip(*passes, strict=True))
        return native.file.name, corpus.name, own, converted, own / converted, library, own / library

    columns = ["file", "corpus", "tokenfeed", "from tokenizer.json", "ratio", "sentencepiece", "ratio "]
    table("SentencePiece files, MB/s", columns, map(row, texts))


def decoding(models, texts, runs):
    def row(model):
        passes = [
            (run_core(model, texts[0], "decode"), run_peer(REFERENCE, model, texts[0], "decode", seconds=0.2))
            for _ in range(runs)
        ]
        our_text, their_text = (done.result for done in passes[0])
        require_same(f"decoding with {model.name}", our_text[: len(their_text)], their_text)
        ours, theirs = (median(done.speed for done in side) for side in zip(*passes, strict=True))
        return model.name, ours, theirs, ours / theirs

    table(f"Decoding {texts[0].name}, MB/s", ["tokenizer", "tokenfeed", REFERENCE, "ratio"], map(row, models))


def loading(models, _texts, runs):
    tiny = corpora.write("tiny", [[b"a"]], WORK)

    def row(model):
        passes = [(run_core(model, tiny), run_peer(REFERENCE, model, tiny)) for _ in range(runs)]
        sides = list(zip(*passes, strict=True))
        seconds = [median(done.load_seconds for done in side) for side in sides]
        return model.name, *seconds, *(median(done.peak_bytes for done in side) / 1e6 for side in sides)

    columns = ["tokenizer", "tokenfeed, s", f"{REFERENCE}, s", "tokenfeed, peak MB", f"{REFERENCE}, peak MB"]
    table("Loading", columns, map(row, models))


def churn(models, texts, runs):
    """The speed of a first pass, and of one after 1 GB of words that never repeat."""

    def row(model):
        passes = [[run_core(model, texts[0], mode).speed for mode in ("ids", "churned")] for _ in range(runs)]
        before, after = map(median, zip(*passes, strict=True))
        return model.name, before, after, after / before

    table(f"After churn, MB/s on {texts[0].name}", ["tokenizer", "fresh", "after", "ratio"], map(row, models[:1]))
