"""A memory cgroup below this process's own, in either version of the kernel's interface."""

import contextlib
import os
from pathlib import Path

import psutil


def own_group():
    """The folder of this process's memory cgroup, and whether it is of version 2."""
    groups = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    v1 = next((path for controllers, path in groups.items() if "memory" in controllers.split(",")), None)
    own = Path(v1 or groups.get("", "/"))
    for line in Path("/proc/self/mountinfo").read_text().splitlines():
        fields = line.split()
        root, place, kind, options = fields[3], fields[4], fields[-3], fields[-1].split(",")
        if (kind == "cgroup" and "memory" in options if v1 else kind == "cgroup2") and own.is_relative_to(root):
            return Path(place) / own.relative_to(root), not v1
    raise OSError("no memory cgroup is mounted")


def make_group(folder, stack):
    folder.mkdir()
    stack.callback(folder.rmdir)
    return folder


def enable_memory(parent, stack):
    """In version 2, only a group without processes can limit its children. So ours step aside into a leaf."""
    control, members = parent / "cgroup.subtree_control", parent / "cgroup.procs"
    if "memory" in control.read_text().split():
        return
    pids = members.read_text().split()
    if not set(map(int, pids)) <= {os.getpid(), *(each.pid for each in psutil.Process().parents())}:
        raise OSError(f"other programs share {parent}: run under `systemd-run --user --scope -p Delegate=yes`")
    leaf = make_group(parent / f"tokenfeed-soak-{os.getpid()}-clients", stack)
    for pid in pids:
        (leaf / "cgroup.procs").write_text(pid)
        stack.callback(members.write_text, pid)
    control.write_text("+memory")
    stack.callback(control.write_text, "-memory")


class MemoryGroup:
    """It is removed when `stack` closes, by when its processes must have ended."""

    def __init__(self, limit, stack: contextlib.ExitStack):
        parent, is_v2 = own_group()
        if is_v2:
            enable_memory(parent, stack)
        folder = make_group(parent / f"tokenfeed-soak-{os.getpid()}", stack)
        (folder / ("memory.max" if is_v2 else "memory.limit_in_bytes")).write_text(str(limit))
        # Swap would hide an overrun. Version 1 limits the sum of both.
        swap = folder / ("memory.swap.max" if is_v2 else "memory.memsw.limit_in_bytes")
        if swap.exists():
            swap.write_text("0" if is_v2 else str(limit))
        self._events = folder / ("memory.events" if is_v2 else "memory.oom_control")
        # Joins before the program starts, which reads its limit then.
        self.launcher = ["sh", "-c", 'echo $$ > "$0" && exec "$@"', folder / "cgroup.procs"]

    def oom_kills(self):
        return int(dict(map(str.split, self._events.read_text().splitlines()))["oom_kill"])
