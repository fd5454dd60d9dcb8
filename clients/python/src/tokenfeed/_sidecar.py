"""A server that belongs to this process."""

import glob
import importlib.util
import json
import logging
import os
import shutil
import socket
import subprocess
import threading
import urllib.parse
import urllib.request
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tokenfeed._reporting import Error, log, printable

_LEVELS = {"info": logging.INFO, "warning": logging.WARNING, "error": logging.ERROR}
_by_address: "weakref.WeakValueDictionary[str, Sidecar]" = weakref.WeakValueDictionary()


class Sidecar:
    """A handle to a private server, which ends when the process that started it drops this object, or ends.

    Forks and pickled copies can use the server, but do not keep it alive.
    """

    def __init__(self, address: str, owner: int) -> None:
        self.address = address
        self._owner = owner

    @classmethod
    def start(cls, source: str, flags: Sequence[str]) -> "Sidecar":
        """Returns once the tokenizer is served. Raises `Error` with the server's own message if it cannot be."""
        command = [_program(), "serve", f"--private-to={os.getpid()}", f"--tokenizer={source}", "--log-format=json"]
        process = subprocess.Popen(
            [*command, *flags],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={name: value for name, value in os.environ.items() if name != "TOKENFEED_CHAT_TEMPLATE"},
            encoding="utf-8",
            errors="backslashreplace",
            start_new_session=True,  # Ctrl-C in a notebook must not reach it.
        )
        assert process.stdout is not None
        relay = _LogRelay(process)
        try:
            with process.stdout:
                address = process.stdout.readline().strip()
        except BaseException:
            process.terminate()
            raise
        if not address:
            relay.join()
            cause = "; ".join(relay.faults) or f"it exited with {process.returncode}"
            raise Error(printable(f"the private server did not start: {cause}"), "FAILED_PRECONDITION")
        relay.has_started = True
        sidecar = _by_address[address] = cls(address, os.getpid())
        weakref.finalize(sidecar, _stop, process, os.getpid())
        return sidecar

    def __reduce__(self) -> tuple[Any, ...]:
        return _share, (self.address, self._owner)

    def check_is_running(self) -> None:
        with socket.socket(socket.AF_UNIX) as probe:
            try:
                probe.connect(self.address.removeprefix("unix:"))
            except (ConnectionRefusedError, FileNotFoundError):
                raise Error(
                    f"the private server of process {self._owner} has ended, or is on another machine: call "
                    "from_pretrained or from_transformers again, in this process",
                    "UNAVAILABLE",
                ) from None


def locate(pattern: str) -> str:
    """Makes a local path or glob absolute, since a private server does not follow this process's working directory."""
    if pattern.startswith("file://"):
        return urllib.request.url2pathname(urllib.parse.urlsplit(pattern).path)
    if "://" in pattern or not pattern:
        return pattern
    path = Path(pattern).expanduser()
    return str(path.absolute() if path.exists() else glob.escape(str(Path.cwd())) / path)


def _share(address: str, owner: int) -> Sidecar:
    return _by_address.get(address) or Sidecar(address, owner)


def _stop(process: "subprocess.Popen[str]", owner: int) -> None:
    if os.getpid() == owner:
        process.terminate()


def _program() -> str:
    if given := os.environ.get("TOKENFEED"):
        return given
    if (bundle := importlib.util.find_spec("tokenfeed_server")) and bundle.origin:
        return str(Path(bundle.origin).parent / "bin" / "tokenfeed")
    if found := shutil.which("tokenfeed"):
        return found
    raise Error(
        "this install of tokenfeed has only the client. Install the wheel that `./dev wheel` builds, put the program "
        "`tokenfeed` on the PATH, or name it in the variable TOKENFEED",
        "FAILED_PRECONDITION",
    )


class _LogRelay(threading.Thread):
    """Passes the server's log on to the logger "tokenfeed", and collects its exit."""

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        super().__init__(name="tokenfeed-log", daemon=True)
        self._process = process
        self.has_started = False
        self.faults: list[str] = []
        """The errors that the server logged before it started serving."""
        self.start()

    def run(self) -> None:
        assert self._process.stderr is not None
        # Unbuffered, as a fork would inherit a buffer's lock while this thread holds it.
        with self._process.stderr as errors, open(errors.fileno(), "rb", buffering=0, closefd=False) as lines:
            for line in lines:
                self._relay(line.decode(errors="backslashreplace").strip())
        if (status := self._process.wait()) != 0 and self.has_started:
            log(f"the private server has ended with status {status}", logging.ERROR)

    def _relay(self, line: str) -> None:
        # A bad flag or a missing library is reported as plain text, before the server's JSON log is set up.
        entry = json.loads(line) if line.startswith('{"time"') else {"level": "error", "message": line}
        if entry["level"] == "error" and not self.has_started:
            self.faults.append(entry["message"])
        else:
            log(entry["message"], _LEVELS[entry["level"]])
