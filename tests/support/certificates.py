import subprocess
import types

import grpc

from support.server import pb, services


def certificate(folder, name):
    """The paths of a self-signed certificate, for `name` and for loopback, and of its key."""
    files = types.SimpleNamespace(cert=folder / f"{name}.pem", key=folder / f"{name}.key")
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    command += ["-subj", f"/CN={name}", "-addext", f"subjectAltName=DNS:{name},IP:127.0.0.1"]
    subprocess.run([*command, "-out", files.cert, "-keyout", files.key], check=True, capture_output=True)
    return files


def is_served(address, trusted, own=None):
    """Whether a new connection gets an answer, if it trusts one certificate and perhaps shows another."""
    own_files = (own.key.read_bytes(), own.cert.read_bytes()) if own else ()
    credentials = grpc.ssl_channel_credentials(trusted.cert.read_bytes(), *own_files)
    with grpc.secure_channel(address, credentials, [("grpc.use_local_subchannel_pool", 1)]) as channel:
        call = services.TokenizerServiceStub(channel).ListTokenizers.future(pb.ListTokenizersRequest(), timeout=30)
        return call.code() == grpc.StatusCode.OK
