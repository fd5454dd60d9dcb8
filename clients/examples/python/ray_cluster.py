"""A Ray cluster of two nodes that keeps to this machine. Import it before Ray, which reads its settings then."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

os.environ |= {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Otherwise the head would still report that its statistics are off.
    "RAY_USAGE_STATS_REPORT_URL": "",
    # Despite its name, on any system: use loopback, rather than find an address by a route to a public DNS server.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}

import ray
import ray.cluster_utils


@contextlib.contextmanager
def two_nodes(first_sidecar: str, second_sidecar: str) -> Iterator[None]:
    """Each node's TOKENFEED_SERVER names its own sidecar. On real nodes, one address would do for all."""
    with tempfile.TemporaryDirectory() as home:
        # Unless it finds this file, Ray asks the clouds' metadata services where it is, even with statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        os.environ |= {"HOME": home, "RAY_TMPDIR": home}
        cluster = ray.cluster_utils.Cluster()
        try:
            for sidecar in (first_sidecar, second_sidecar):
                os.environ["TOKENFEED_SERVER"] = sidecar  # A node's workers inherit it.
                cluster.add_node(num_cpus=1, include_dashboard=False)
            ray.init(cluster.address)
            yield
        finally:
            ray.shutdown()
            cluster.shutdown()
