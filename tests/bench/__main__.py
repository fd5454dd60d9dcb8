"""Measures tokenfeed beside its peers, and prints Markdown tables. docs/performance.md has the method."""

import argparse
from pathlib import Path

from bench import (
    chart,
    chat,
    chunks,
    core,
    corpus,
    dataset,
    fairness,
    fine_tuning,
    gateway,
    mixture,
    packing,
    python_client,
    service,
    transport,
)
from bench.contenders import DATA, WORK, Model

SUITES = {
    "server": service.collate,
    "python": python_client.python_client,
    "chat": chat.chat,
    "transport": transport.transport,
    "fairness": fairness.fairness,
    "encoding": core.encoding,
    "threads": core.threads,
    "workers": service.many_workers,
    "sentencepiece": core.sentencepiece,
    "kernels": core.kernels,
    "decoding": core.decoding,
    "loading": core.loading,
    "churn": core.churn,
    "packing": packing.packing,
    "dataset": dataset.dataset,
    "mixture": mixture.mixture,
    "fine-tuning": fine_tuning.fine_tuning,
    "gateway": gateway.gateway,
    "chunks": chunks.chunks,
}
CORPORA = ["english", "code", "multilingual"]
MODELS = [
    "gpt2", "llama3.1", "qwen3", "gpt-oss", "deepseek-v3", "llama2", "gemma3", "bert-base-uncased", "t5-small",
]  # fmt: skip


def parse_arguments():
    parser = argparse.ArgumentParser("./dev bench", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}; default: all")
    parser.add_argument(
        "--corpus",
        nargs="+",
        type=Path,
        default=[DATA / "corpus" / f"{name}.jsonl.gz" for name in CORPORA],
        help='JSON Lines files, perhaps gzipped, with a "text" in each record; most suites use only the first',
    )
    parser.add_argument(
        "--tokenizer",
        nargs="+",
        type=Path,
        default=[DATA / "tokenizers" / name for name in MODELS],
        help="folders that hold a tokenizer.json, and perhaps a SentencePiece .model for that peer",
    )
    parser.add_argument(
        "--unigram",
        nargs=2,
        type=Path,
        default=[DATA / "native/albert-unigram.model", DATA / "tokenizers/albert-base"],
        metavar=("MODEL", "FOLDER"),
        help="for the sentencepiece suite: a .model file, and the folder of its tokenizer.json",
    )
    parser.add_argument("--runs", type=int, default=3, help="how many passes each median is of")
    parser.add_argument("--chart", type=Path, help="an SVG file to draw the encoding suite in")
    parser.add_argument(
        "--dataset-gb", type=float, default=dataset.DEFAULT_GB, help="the size of the data set that is generated"
    )
    fairness.add_arguments(parser.add_argument_group("the fairness suite"))
    mixture.add_arguments(parser.add_argument_group("the mixture suite"))
    arguments = parser.parse_args()
    for suite in set(arguments.suites) - set(SUITES):
        parser.error(f"there is no suite {suite}")
    for path in [*arguments.corpus, *(folder / "tokenizer.json" for folder in arguments.tokenizer)]:
        if not path.exists():
            parser.error(f"{path} does not exist: give --corpus and --tokenizer")
    return arguments


def find_model(folder):
    candidates = [*folder.glob("*.model"), *(DATA / "native").glob(f"{folder.name}-*.model")]
    return Model(folder.name, folder / "tokenizer.json", candidates[0] if candidates else None)


def main():
    arguments = parse_arguments()
    WORK.mkdir(parents=True, exist_ok=True)
    texts = [corpus.prepare(path, WORK) for path in arguments.corpus]
    models = [find_model(folder) for folder in arguments.tokenizer]
    file, folder = arguments.unigram
    more = {
        "dataset": {"gigabytes": arguments.dataset_gb},
        "fairness": {"options": arguments},
        "mixture": {"options": arguments},
        "sentencepiece": {"model": Model(folder.name, folder / "tokenizer.json", file)},
    }
    for suite in arguments.suites or SUITES:
        rows = SUITES[suite](models, texts, arguments.runs, **more.get(suite, {}))
        if suite == "encoding" and arguments.chart:
            arguments.chart.write_text(chart.draw(rows), encoding="utf-8")


if __name__ == "__main__":
    main()
