"""Debian's Prometheus, scraping servers on loopback with the configuration in deploy/."""

import contextlib
import functools
import json
import math
import tempfile
import time
import urllib.error
import urllib.parse
from pathlib import Path

import yaml

from support.programs import BUILD, DEPLOY, get, loopback, run, running, wait_until

CONFIG = DEPLOY / "prometheus" / "prometheus.yml"


@functools.cache
def program(name):
    """Debian's package is unpacked under build/, as installing it would start a service."""
    folder = BUILD / "prometheus"
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
            run("apt-get", "download", "prometheus", cwd=scratch)
            run("dpkg-deb", "--extract", *Path(scratch).glob("*.deb"), Path(scratch, "root"))
            Path(scratch, "root/usr/bin").rename(folder)
    return folder / name


class Prometheus:
    def __init__(self, address):
        self.address = address

    def query(self, expression, at=None):
        """The values of the series that are numbers."""
        arguments = urllib.parse.urlencode({"query": expression, "time": at or time.time()})
        series = json.loads(get(f"http://{self.address}/api/v1/query?{arguments}"))["data"]["result"]
        return [value for value in (float(each["value"][1]) for each in series) if math.isfinite(value)]

    def wait_for_scrape(self):
        """Until every target has been tried afresh."""
        start = time.time()
        wait_until(lambda: self.query(f"min(timestamp(up)) > {start}"))

    def is_ready(self):
        with contextlib.suppress(urllib.error.URLError):
            return get(f"http://{self.address}/-/ready")


@contextlib.contextmanager
def scraping(targets, folder):
    config = yaml.safe_load(CONFIG.read_text())
    config["global"]["scrape_interval"] = "500ms"
    config["rule_files"] = [str(CONFIG.with_name(name)) for name in config["rule_files"]]
    (job,) = config["scrape_configs"]
    job["static_configs"] = [{"targets": targets}]
    (folder / CONFIG.name).write_text(yaml.safe_dump(config))
    prometheus = Prometheus(loopback())
    flags = [f"--config.file={folder / CONFIG.name}", f"--storage.tsdb.path={folder / 'data'}", "--log.level=warn"]
    with running(program("prometheus"), *flags, f"--web.listen-address={prometheus.address}"):
        wait_until(prometheus.is_ready)
        wait_until(lambda: len(prometheus.query("up")) == len(targets))
        yield prometheus
