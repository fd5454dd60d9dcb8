"""A Ray cluster of two nodes that keeps to this machine. Import it before Ray, which reads its settings then."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

os.environ |= {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Despite its name, on any system: use loopback, rather than find an address by a route to a public DNS server.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}

import ray

STORE_BYTES = 200_000_000


@contextlib.contextmanager
def two_nodes(first_sidecar: str, second_sidecar: str) -> Iterator[None]:
    """Each node's TOKENFEED_SERVER names its own sidecar. On real nodes, one address would do for all."""
    with tempfile.TemporaryDirectory() as home:
        # Unless it finds this file, Ray asks the clouds' metadata services where it is, even with statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        os.environ |= {"HOME": home, "TOKENFEED_SERVER": first_sidecar}
        # A head from `ray start` would report that its statistics are off. One from `init` does not.
        head = ray.init("local", num_cpus=1, include_dashboard=False, object_store_memory=STORE_BYTES, _temp_dir=home)
        command = [sys.executable, "-m", "ray.scripts.scripts", "start", "--block", "--disable-usage-stats"]
        command += [f"--address={head.address_info['gcs_address']}", "--node-ip-address=127.0.0.1"]
        command += ["--num-cpus=1", f"--object-store-memory={STORE_BYTES}"]
        environment = {**os.environ, "TOKENFEED_SERVER": second_sidecar}
        with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as node:
            try:
                while len(ray.nodes()) < 2:
                    if node.poll() is not None:
                        raise RuntimeError(f"the second node exited with {node.returncode}")
                    time.sleep(0.1)
                yield
            finally:
                node.terminate()
                node.wait()
                ray.shutdown()
