"""A client with a connection of its own, and habits good and bad."""

import collections
import dataclasses
import random
import re
import threading

import grpc

from soak import inflating
from soak.calls import Calls
from soak.costly import CostlyCalls, inflating_targets
from support.server import Server

OPTIONS = [("grpc.max_receive_message_length", -1), ("grpc.use_local_subchannel_pool", 1)]
# How often each habit comes, and the outcomes that are right for it besides UNAVAILABLE.
HABITS = {
    "usual": (930, {"OK"}),
    "large": (4, {"OK"}),
    "cancels": (12, {"OK", "CANCELLED"}),
    "expires": (12, {"OK", "DEADLINE_EXCEEDED"}),
    "stalls": (6, {"OK"}),
    "vanishes": (3, {"OK", "CANCELLED"}),
    "oversized": (3, {"RESOURCE_EXHAUSTED"}),
    "compresses": (25, {"OK"}),
    "expands": (1, {"OK", "RESOURCE_EXHAUSTED"}),
    "plans": (0.3, {"OK", "RESOURCE_EXHAUSTED"}),
    "inflates": (2, {"RESOURCE_EXHAUSTED", "UNAUTHENTICATED", "UNIMPLEMENTED", "INTERNAL", "DROPPED"}),
    "spaceless": (0.7, {"OK", "CANCELLED", "RESOURCE_EXHAUSTED"}),
    "globs": (2, {"OK", "DEADLINE_EXCEEDED"}),
}
REFUSALS = {"UNAVAILABLE", "RESOURCE_EXHAUSTED"}
TIMEOUT_SECONDS = 300


@dataclasses.dataclass(frozen=True)
class Trial:
    """What all clients share."""

    server: Server
    health_address: str
    flags: set[str]  # All that the server has.
    calls: Calls
    costly: CostlyCalls
    habits: list[str]
    over: threading.Event


class Client:
    def __init__(self, trial, seed):
        self._trial = trial
        self._seed = seed
        self._random = random.Random(seed)
        self.outcomes = collections.Counter()  # By habit, status, and the flags that a refusal names.
        self.faults = collections.Counter()

    def run(self):
        trial = self._trial
        habits = self._habits()
        while not trial.over.is_set():
            with grpc.insecure_channel(trial.server.address, OPTIONS) as channel:
                habit = None
                while habit != "vanishes" and not trial.over.wait(self._random.uniform(0, 0.6)):
                    habit = next(habits)
                    self._record(habit, *self._call(channel, habit))

    def _habits(self):
        chosen = self._trial.habits
        if self._seed < len(chosen):  # So that even a short run has the rare ones.
            yield chosen[self._seed]
        while True:
            (habit,) = self._random.choices(list(HABITS), [weight for weight, _ in HABITS.values()])
            yield habit if habit in chosen else "usual"

    def _record(self, habit, subject, status, message):
        named = sorted(self._trial.flags.intersection(re.findall(r"--[a-z-]+", message))) if status in REFUSALS else []
        fault = None
        if status not in {"UNAVAILABLE", *HABITS[habit][1]}:
            fault = status
        elif status in REFUSALS and not named:
            fault = f"{status} that names no flag"
        # A dying server's sockets close a moment before it can be seen to be dead.
        if status == "DROPPED" or (fault and status == "UNAVAILABLE"):
            self._trial.over.wait(1)
            if self._trial.server.process.poll() is not None:
                return
        self.outcomes[habit, status, " ".join(named)] += 1
        if fault:
            self.faults[f"{habit}, {subject}: {fault}: {message}"] += 1

    def _choose(self, habit):
        calls, costly, choice = self._trial.calls, self._trial.costly, self._random.choice
        # The large size comes first, and twice as often.
        size = choice([0, 0, 1]) if self.outcomes else 0
        if habit == "plans":
            return costly.plans[size](self._random.getrandbits(64))
        choices = {
            "usual": calls.usual,
            "oversized": calls.oversized,
            "large": calls.large,
            "stalls": calls.large,
            "compresses": calls.usual * 2 + calls.large[:1],
            "expands": [costly.expanding[size]],
            "spaceless": [costly.spaceless[size]],
            "globs": [costly.globs],
        }
        return choice(choices.get(habit, calls.large * 4 + calls.usual))

    def _call(self, channel, habit):
        """What was called, the status, and its message."""
        trial, chance = self._trial, self._random
        if habit == "inflates":
            name, target = chance.choice(list(inflating_targets(trial.server, trial.health_address).items()))
            return name, *inflating.call(*target, TIMEOUT_SECONDS)
        call = self._choose(habit)
        # The costly ones need longer to arrive and get under way.
        moment = chance.uniform(0.1, 2) if habit in ("spaceless", "globs") else chance.uniform(0, 0.1)
        algorithms = [grpc.Compression.Gzip, grpc.Compression.Deflate]
        stream = channel.stream_stream(call.method)(
            iter(call.requests),
            timeout=moment if habit in ("expires", "globs") else TIMEOUT_SECONDS,
            metadata=trial.server.metadata,
            compression=chance.choice(algorithms) if habit == "compresses" else None,
        )
        method = call.method.rpartition("/")[2]
        if habit in ("cancels", "vanishes"):
            trial.over.wait(moment)
            if habit == "vanishes":
                channel.close()
            stream.cancel()
            return method, "CANCELLED", ""
        if habit == "stalls":
            trial.over.wait(chance.uniform(1, 20))
        if habit == "spaceless":
            threading.Timer(moment, stream.cancel).start()
        try:
            return method, "OK" if call.is_answered_by(stream) else "WRONG_ANSWER", ""
        except grpc.RpcError as error:
            return method, error.code().name, error.details() or ""
