import sys
import time

from tokenfeed.v1.service_pb2 import ReadDatasetResponse, ReadMixtureResponse

from tokenfeed._progress import ProgressLine


def show(capsys, percents, shown=True):
    line = ProgressLine(shown)
    for percent in percents:
        line.update(ReadDatasetResponse(progress={"bytes_read": percent * 20_000, "bytes_total": 2_000_000}))
    line.update(ReadDatasetResponse(epoch={}))
    line.update(ReadDatasetResponse(batch={}))
    return capsys.readouterr().err


def test_a_log_gets_a_line_for_each_tenth(capsys):
    assert show(capsys, [1, 5, 50, 52]).splitlines() == [
        "tokenizing [                    ]   1% of 2.0 MB",
        "tokenizing [##########          ]  50% of 2.0 MB",
        "tokenizing [####################] 100% of 2.0 MB",
    ]


def test_a_terminal_gets_one_line(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    shown = show(capsys, [1, 5, 50])
    assert (shown.count("\r"), shown.count("\n")) == (3, 1)


def test_a_cached_data_set_and_other_ranks_show_nothing(capsys):
    assert show(capsys, []) == show(capsys, [50], shown=False) == ""


def test_only_a_wait_that_lasts_is_shown(capsys, monkeypatch):
    line = ProgressLine(True, quiet_seconds=1)
    for seconds in ([0, 0.9], [5, 5.9, 6]):
        for now in seconds:
            monkeypatch.setattr(time, "monotonic", lambda now=now: now)
            line.update(ReadMixtureResponse(progress={"bytes_read": 1, "bytes_total": 2}))
        line.update(ReadMixtureResponse(batch={}))
        assert capsys.readouterr().err.count("\n") == (2 if len(seconds) == 3 else 0)
