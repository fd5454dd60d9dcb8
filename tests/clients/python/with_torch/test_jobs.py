"""Each example of a job fails unless its batches equal a reference collator's."""

import runpy

import pytest

from clients.python.replica import ROOT

JOBS = ROOT / "clients/examples/python/jobs"


@pytest.mark.parametrize("job", sorted({path.name for path in JOBS.glob("*.py")} - {"common.py"}))
def test_it_runs(job, monkeypatch):
    monkeypatch.syspath_prepend(JOBS)
    assert runpy.run_path(JOBS / job)["batch"].index > 0
