"""A module includes only the modules that its line in CMakeLists.txt names, and those that they do.

Nor does core/ name the server's flags.
"""

import re

import pytest

from support.server import ROOT

MODULES = {
    f"tokenfeed_{name}": (f"{side}/{name}", needs.split())
    for side in ("core", "server")
    for name, needs in re.findall(r"tokenfeed_module\((\w+)([^)]*)\)", (ROOT / side / "CMakeLists.txt").read_text())
}
ONLY_FOR_THE_SERVER = ("boost/", "CLI/", "google/protobuf/", "grpc", "prometheus/", "spdlog/", "tokenfeed/v1/")
# C++ comments, raw strings, strings, and character literals, whose quotes must not be taken to open a string.
COMMENT_OR_LITERAL = re.compile(r"""//[^\n]*|/\*.*?\*/|R"(\w*)\(.*?\)\1"|"(?:\\.|[^"\\])*"|'\\?.'""", re.DOTALL)
FLAG = re.compile(r"--[a-z][a-z0-9-]*")


def folders_open_to(module):
    folder, needs = MODULES[module]
    return {folder}.union(*(folders_open_to(each) for each in needs if each in MODULES))


def test_every_folder_is_a_module():
    folders = {
        f"{side}/{path.name}" for side in ("core", "server") for path in (ROOT / side).iterdir() if path.is_dir()
    }
    assert folders == {folder for folder, _ in MODULES.values()}


@pytest.mark.parametrize("module", MODULES)
def test_a_module_includes_only_what_lies_below_it(module):
    folder, allowed = MODULES[module][0], tuple(f"{each}/" for each in folders_open_to(module))
    guarded = ("core/", "server/", "tests/", *(ONLY_FOR_THE_SERVER if folder.startswith("core/") else ()))
    includes = [
        (path.name, header)
        for path in (ROOT / folder).rglob("*.*")
        for header in re.findall(r'^#include ["<](.*)[">]', path.read_text(), re.MULTILINE)
    ]
    assert includes
    assert [each for each in includes if each[1].startswith(guarded) and not each[1].startswith(allowed)] == []


def flags_named_in(path):
    """Only comments and literals are searched, since in code `--step` is a decrement."""
    return {flag for text in COMMENT_OR_LITERAL.finditer(path.read_text()) for flag in FLAG.findall(text[0])}


def test_the_core_names_no_flag_of_the_server():
    flags = set()
    for path in (ROOT / "server/cli").glob("*.*"):
        flags |= flags_named_in(path)
        # These helpers take a flag's name without its dashes.
        flags |= {f"--{name}" for name in re.findall(r'Add(?:Flag|Limit|Time)\(\s*\w+,\s*"([\w-]+)"', path.read_text())}
    assert {"--tls-cert", "--max-inputs", "--grace-period", "--shuffle-seed"} <= flags
    sources = [path for path in (ROOT / "core").rglob("*") if path.suffix in (".h", ".cc")]
    assert sources
    assert [(path.name, flag) for path in sources for flag in flags_named_in(path) & flags] == []
