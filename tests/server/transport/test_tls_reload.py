"""TLS files that change, and are bad for a while, under a running server."""

import contextlib
import signal
import subprocess
import types

import pytest

from support.certificates import certificate, is_served
from support.command import BPE, failure
from support.programs import get, loopback, running, wait_until
from support.server import BINARY


class Replica:
    """A server with mutual TLS on two ports, and its files."""

    def __init__(self, folder):
        self.identity, self.client = certificate(folder, "server"), certificate(folder, "client")
        self.files = types.SimpleNamespace(cert=folder / "cert", key=folder / "key", ca=folder / "ca")
        self.write(cert=self.identity.cert.read_bytes(), key=self.identity.key.read_bytes())
        self.write(ca=self.client.cert.read_bytes())
        self.addresses, self.metrics, self.log = [loopback(), loopback()], loopback(), folder / "log"
        self.flags = ["--tls-cert", self.files.cert, "--tls-key", self.files.key, "--tls-client-ca", self.files.ca]
        self.flags += [f"--listen={address}" for address in self.addresses] + ["--metrics-listen", self.metrics]

    @contextlib.contextmanager
    def running(self):
        command = [BINARY, "serve", "--tokenizer", BPE, *self.flags]
        with self.log.open("wb") as log, running(*command, stderr=log) as self.process:
            wait_until(lambda: self.logged("serving on"))
            yield

    def write(self, **contents):
        """Replaces each file in one step, so that the server sees no content but these."""
        for name, content in contents.items():
            path = getattr(self.files, name)
            path.with_suffix(".new").write_bytes(content)
            path.with_suffix(".new").rename(path)

    def logged(self, text):
        assert self.process.poll() is None
        return self.log.read_text().count(text)

    def reload(self):
        before = self.logged("SIGHUP")
        self.process.send_signal(signal.SIGHUP)
        wait_until(lambda: self.logged("SIGHUP") > before)

    def serves(self, identity, client):
        (answer,) = {is_served(address, identity, client) for address in self.addresses}
        return answer

    def is_failing(self):
        return "\ntokenfeed_tls_reload_failing 1\n" in get(f"http://{self.metrics}/metrics")


@pytest.fixture
def replica(tmp_path):
    return Replica(tmp_path)


DAMAGE = {
    "emptied": lambda pem: b"",
    "halved": lambda pem: pem[: len(pem) // 2],
    "zeroed": lambda pem: b"\0\n" + pem,
}
DAMAGE_TO_A_LIST = {
    f"second cut at {end}": lambda pem, end=end: pem + pem[:end] for end in (1, 12, 27, 28, 100, -26, -3)
}


@pytest.mark.parametrize("name", ["cert", "key", "ca"])
def test_a_damaged_file_leaves_the_last_good_ones_in_use(replica, name):
    path = getattr(replica.files, name)
    good = path.read_bytes()
    with replica.running():
        for kind, damage in (DAMAGE if name == "key" else DAMAGE | DAMAGE_TO_A_LIST).items():
            before = replica.logged(f"keeping the last good TLS files: {path}")
            replica.write(**{name: damage(good)})
            replica.reload()
            replica.reload()
            assert replica.logged(f"keeping the last good TLS files: {path}") == before + 1, kind
            assert replica.is_failing()
            assert replica.serves(replica.identity, replica.client)
            assert not replica.serves(replica.identity, None)
            replica.write(**{name: good})
            replica.reload()
            assert not replica.is_failing()
        path.unlink()
        wait_until(replica.is_failing)
        assert replica.serves(replica.identity, replica.client)


def test_a_set_is_taken_only_once_all_of_it_is_good(replica, tmp_path):
    renewed, newcomer = certificate(tmp_path, "renewed"), certificate(tmp_path, "newcomer")
    with replica.running():
        replica.write(key=renewed.key.read_bytes(), ca=newcomer.cert.read_bytes())
        replica.reload()
        assert replica.logged("is not the key of") == 1
        assert replica.serves(replica.identity, replica.client)
        assert not replica.logged("use the changed TLS files")

        replica.write(cert=renewed.cert.read_bytes())
        replica.reload()
        assert replica.serves(renewed, newcomer)
        assert not replica.serves(renewed, replica.client)
        replica.reload()
        assert replica.logged("use the changed TLS files") == 1
        assert not replica.is_failing()


def test_one_file_may_hold_the_key_a_chain_and_comments(replica):
    own, other = replica.identity, replica.client
    everything = b"# Key\n" + own.key.read_bytes() + own.cert.read_bytes() + other.cert.read_bytes() + b"# End\n"
    replica.write(cert=everything, key=everything, ca=everything.replace(b"\n", b"\r\n"))
    with replica.running():
        assert replica.serves(own, other)


def test_an_encrypted_key_is_refused_without_a_prompt(replica):
    command = ["openssl", "pkey", "-in", replica.identity.key, "-aes128", "-passout", "pass:word"]
    replica.write(key=subprocess.check_output(command))
    assert "holds no unencrypted PEM private key" in failure("serve", *replica.flags)
