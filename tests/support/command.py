"""Runs the program's client commands, in pipes or on a terminal."""

import contextlib
import os
import re
import subprocess
import termios
import tty

from support.server import BINARY, FIXTURES

BPE = FIXTURES / "byte_bpe"
WORDPIECE = FIXTURES / "wordpiece"
STYLE = re.compile(r"\x1b\[\d+m")


def command_line(command, *arguments, tokenizer=BPE):
    return [BINARY, command, *(["--tokenizer", tokenizer] if tokenizer else []), *arguments]


def attempt(*arguments, stdin=b"", env=None, **options):
    data = stdin.encode() if isinstance(stdin, str) else stdin
    return subprocess.run(command_line(*arguments, **options), input=data, env=env, capture_output=True, timeout=60)


def run(*arguments, **options):
    """The output of a command that must succeed, and say nothing else."""
    result = attempt(*arguments, **options)
    assert (result.returncode, result.stderr.decode()) == (0, "")
    return result.stdout.decode()


def failure(*arguments, code=1, **options):
    """The error of a command that must fail."""
    result = attempt(*arguments, **options)
    assert result.returncode == code, result.stderr
    return result.stderr.decode()


def on_terminal(*arguments, columns=100, environment=(), **options):
    """All that a command writes to the terminal that is its standard output and error."""
    screen, terminal = os.openpty()
    tty.setraw(terminal)
    termios.tcsetwinsize(terminal, (24, columns))
    variables = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **dict(environment)}
    streams = {"stdin": subprocess.DEVNULL, "stdout": terminal, "stderr": terminal}
    shown = b""
    with subprocess.Popen(command_line(*arguments, **options), env=variables, **streams) as process:
        os.close(terminal)
        with contextlib.suppress(OSError):  # Linux ends a terminal with EIO.
            while piece := os.read(screen, 1 << 16):
                shown += piece
    os.close(screen)
    assert process.returncode == 0, shown
    return shown.decode()
