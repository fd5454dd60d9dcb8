"""Runs a function on gloo ranks, each in a fork of a process that has already imported the trainers."""

import multiprocessing
import os
import socket
import traceback

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["tokenfeed.trl", "tokenfeed.accelerate", "clients.python.with_torch.models"])


def _rank(variables, results, function, arguments):
    os.environ.update(variables)
    import torch

    torch.set_num_threads(1)
    try:
        results.send(function(*arguments))
    except Exception:
        results.send(traceback.format_exc())


def launch(world_size, function, *arguments):
    """Each rank's result, or its traceback, or None if it died."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    job = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": 1}
    job |= {"WORLD_SIZE": world_size, "LOCAL_WORLD_SIZE": world_size}
    ranks = []
    for rank in range(world_size):
        own = job | {"RANK": rank, "LOCAL_RANK": rank} if world_size > 1 else {}
        receiver, sender = CONTEXT.Pipe(duplex=False)
        variables = os.environ | {name: str(value) for name, value in own.items()}
        ranks.append((CONTEXT.Process(target=_rank, args=(variables, sender, function, arguments)), receiver))
        ranks[-1][0].start()
        sender.close()
    try:
        return [_result(receiver) for _, receiver in ranks]
    finally:
        for process, _ in ranks:
            process.kill()
            process.join()


def _result(receiver):
    assert receiver.poll(300), "a rank hangs"
    try:
        return receiver.recv()
    except EOFError:
        return None
