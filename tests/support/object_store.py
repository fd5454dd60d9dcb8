"""Runs a real MinIO on loopback. `./dev` installs it from conda-forge."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pyarrow.fs

from support.programs import BUILD, get, loopback, wait_until

MINIO = BUILD / "minio" / "bin" / "minio"
MISSING = f"{MINIO} is missing: ./dev installs it if micromamba is on the PATH"
BUCKET = "corpora"
USER, PASSWORD, REGION = "tokenfeed", "only-for-tests", "us-east-1"
MEMORY, ROOM = Path("/dev/shm"), 4 << 30
SETTINGS = {
    "MINIO_ROOT_USER": USER,
    "MINIO_ROOT_PASSWORD": PASSWORD,
    "MINIO_UPDATE": "off",
    "MINIO_CALLHOME_ENABLE": "off",
    "MINIO_BROWSER": "off",
    # Its background scan of all objects would take CPU time from a benchmark.
    "MINIO_SCANNER_SPEED": "slowest",
}


class ObjectStore:
    """A store with one bucket, BUCKET. It keeps its address and its objects from `stop` to `start`."""

    def __init__(self, folder):
        self._folder = Path(folder)
        self._address = loopback()
        self.endpoint = f"http://{self._address}"
        self.process = None
        # Otherwise the AWS library in this process may ask a cloud's metadata service about the machine.
        os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
        self.client = pyarrow.fs.S3FileSystem(
            access_key=USER,
            secret_key=PASSWORD,
            region=REGION,
            endpoint_override=self.endpoint,
            allow_bucket_creation=True,
        )

    def start(self):
        log = self._folder / "log"
        command = [MINIO, "server", "--quiet", "--address", self._address, self._folder / "objects"]
        environment = SETTINGS | {"HOME": str(self._folder)}
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                command, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )

        def is_ready():
            if self.process.poll() is not None:
                raise RuntimeError(f"MinIO exited with {self.process.returncode}:\n{log.read_text()}")
            with contextlib.suppress(OSError):
                get(f"{self.endpoint}/minio/health/cluster")
                return True
            return False

        wait_until(is_ready)

    def stop(self):
        """Ends it as a crash would, in the middle of any reply."""
        if self.process:
            self.process.kill()
            self.process.wait()

    def environment(self, **changes):
        """This process's variables, with AWS settings that lead to this store in place of the user's own."""
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
        return inherited | {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ACCESS_KEY_ID": USER,
            "AWS_SECRET_ACCESS_KEY": PASSWORD,
            "AWS_REGION": REGION,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "no_proxy": "127.0.0.1",
            **changes,
        }

    def put(self, key, content, bucket=BUCKET):
        with self.client.open_output_stream(f"{bucket}/{key}", compression=None) as stream:
            stream.write(content)

    def link(self, original, key):
        """Makes a copy of an object that takes no room. Neither may be replaced or deleted afterwards.

        MinIO keeps an object as a folder whose files do not hold its key, so links to them make another object.
        """
        bucket = self._folder.resolve() / "objects" / BUCKET
        (bucket / key).mkdir(parents=True)
        for part in (bucket / original).iterdir():
            (bucket / key / part.name).symlink_to(part)


@contextlib.contextmanager
def object_store():
    """A running ObjectStore. Its objects are in memory if there is room, as a disk takes minutes to delete 100,000."""
    in_memory = os.access(MEMORY, os.W_OK) and shutil.disk_usage(MEMORY).free > ROOM
    with tempfile.TemporaryDirectory(dir=MEMORY if in_memory else None) as folder:
        store = ObjectStore(folder)
        try:
            store.start()
            store.client.create_dir(BUCKET)
            yield store
        finally:
            store.stop()
