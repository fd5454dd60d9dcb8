import subprocess
import types


def certificate(folder, name):
    """The paths of a self-signed certificate, for `name` and for loopback, and of its key."""
    files = types.SimpleNamespace(cert=folder / f"{name}.pem", key=folder / f"{name}.key")
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    command += ["-subj", f"/CN={name}", "-addext", f"subjectAltName=DNS:{name},IP:127.0.0.1"]
    subprocess.run([*command, "-out", files.cert, "-keyout", files.key], check=True, capture_output=True)
    return files
