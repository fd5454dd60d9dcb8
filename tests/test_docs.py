"""The README and the manual, against the program."""

import doctest
import json
import os
import re
import subprocess

import pytest

from parity import hub
from support.programs import run
from support.retries import SERVICE_CONFIG
from support.server import BINARY, ROOT, serve

README = ROOT / "README.md"
PAGES = [README, *sorted(ROOT.glob("docs/*.md")), ROOT / "clients/examples/README.md"]
MODEL = "openai-community/gpt2"


def test_the_readmes_python_gives_what_it_shows():
    with serve({"gpt2": hub.fetch(MODEL)}) as server:
        text = README.read_text().replace("127.0.0.1:50051", server.address)
        failed, tried = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, "README", None, 0))
    assert tried
    assert not failed


def test_the_readmes_commands_print_what_it_shows():
    hub.fetch(MODEL)
    examples = re.findall(r"^\$ (.*)\n((?:[^$`].*\n)*)", README.read_text(), re.MULTILINE)
    assert examples
    for command, output in examples:
        assert run("bash", "-c", command, env=os.environ | {"PATH": f"{BINARY.parent}:{os.defpath}"}) == output


def test_the_chunks_page_prints_what_it_shows(monkeypatch, capsys):
    name = "sentence-transformers/all-MiniLM-L6-v2"
    program, output = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs/chunks.md").read_text(), re.DOTALL)
    monkeypatch.setenv("TOKENFEED", str(BINARY))
    names = {}
    exec(program.replace(name, str(hub.fetch(name))), names)
    names["tokenizer"].close()
    assert capsys.readouterr().out == output


def test_the_server_page_has_the_flags_of_serve():
    flags = set(re.findall(r"^  (--[a-z-]+)", run(BINARY, "serve", "--help"), re.MULTILINE))
    rows = re.findall(r"^\| (`--.*?) \|", (ROOT / "docs/server.md").read_text(), re.MULTILINE)
    assert set(re.findall(r"--[a-z-]+", " ".join(rows))) == flags


def test_the_server_page_has_the_metrics():
    with serve({"a": ROOT / "tests/fixtures/byte_bpe"}) as server:
        names = set(re.findall(r"^# TYPE tokenfeed_(\w+)", server.metrics(), re.MULTILINE))
    table = (ROOT / "docs/server.md").read_text().partition("## Metrics")[2].partition("\n## ")[0]
    assert set(re.findall(r"\w+", " ".join(re.findall(r"^\| (`.*?) \|", table, re.MULTILINE)))) == names


def test_the_architecture_page_names_files_that_exist():
    paths = re.findall(r"`((?:core|server|tests|tools)/[^`]*)`", (ROOT / "docs/architecture.md").read_text())
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_each_dev_command_exists():
    usage = subprocess.run([ROOT / "dev"], capture_output=True, text=True).stderr
    named = {name for page in PAGES for name in re.findall(r"\./dev (\w+)", page.read_text())}
    assert named == set(re.findall(r"^  (\w+)", usage, re.MULTILINE)) - {"lint", "format"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_each_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_operations_page_has_the_retry_settings_that_are_tested():
    section = (ROOT / "docs/operations.md").read_text().partition("## Scaling")[2].partition("\n## ")[0]
    assert json.loads(section.partition("```json")[2].partition("```")[0]) == SERVICE_CONFIG
    assert "grpc.per_rpc_retry_buffer_size" in section
