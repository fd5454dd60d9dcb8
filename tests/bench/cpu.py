"""Another process's CPU time, more finely than /proc gives it."""

import ctypes
import time


def cpu_seconds(pid):
    """In user and system mode, over all its threads."""
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock))
    return time.clock_gettime(clock.value)
