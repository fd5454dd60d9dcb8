"""Checks that the ranks of a torch.distributed job read the same files.

The first rank to start a reading leaves a digest of it in the job's store, and the others compare theirs. No rank waits
for another, so a reading that only some ranks make, or that a loader's workers make, cannot hang.
"""

import datetime
import hashlib
import os
import sys
from typing import Any, NamedTuple

from tokenfeed._reporting import Error, log


class Job(NamedTuple):
    """This process's place in a job, in a form that a spawned worker can be given."""

    rank: int
    world_size: int
    pid: int
    store_address: tuple[str, int] | str | None
    """A host and a port, or a file."""

    @classmethod
    def current(cls) -> "Job | None":
        distributed = sys.modules.get("torch.distributed")
        if distributed is None or not (distributed.is_available() and distributed.is_initialized()):
            return None
        store = _inherited_store()
        address = (store.host, store.port) if hasattr(store, "host") else getattr(store, "path", None)
        return cls(distributed.get_rank(), distributed.get_world_size(), os.getpid(), address)

    def check_agrees(self, reading: bytes, share: int, found: bytes, in_worker: bool) -> None:
        """Raises `Error` if another rank found other files than this one for the same request.

        `reading` identifies the request, and is equal on all ranks. `found` identifies the files that this rank found.
        `share` tells a rank's loader workers apart. If a request is read several times, each rank's nth reading is
        compared with the other ranks' nth.
        """
        if self.store_address is None:
            return
        name = f"tokenfeed/{os.environ.get('TORCHELASTIC_RESTART_COUNT', 0)}/{hashlib.sha256(reading).hexdigest()}"
        ours = hashlib.sha256(found).hexdigest()
        try:
            # A fork must not use its parent's connection.
            store = self._connect() if in_worker or self.pid != os.getpid() else _inherited_store()
            visit = store.add(f"{name}/visits/{self.rank}/{share}", 1)
            first = store.compare_set(f"{name}/{visit}", "", ours).decode()
        except RuntimeError as error:  # The rank that keeps the store may have finished.
            log(f"whether the ranks read the same files is not checked, as their store does not answer: {error}")
            return
        if first != ours:
            raise Error(
                f"rank {self.rank} finds other files than a rank before it did, so records would be repeated and lost: "
                "a file was added or changed meanwhile, or the machines' copies differ. Resume once they are settled",
                "FAILED_PRECONDITION",
            )

    def _connect(self) -> Any:
        import torch.distributed

        if isinstance(self.store_address, tuple):
            return torch.distributed.TCPStore(*self.store_address, timeout=datetime.timedelta(seconds=30))
        return torch.distributed.FileStore(str(self.store_address), -1)


def _inherited_store() -> Any:
    store: Any = getattr(sys.modules["torch.distributed"].group.WORLD, "get_group_store", lambda: None)()
    while hasattr(store, "underlying_store"):
        store = store.underlying_store
    return store
