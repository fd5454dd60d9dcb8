"""A client with a connection of its own, and habits good and bad."""

import collections
import random
import time

import grpc

OPTIONS = [("grpc.max_receive_message_length", -1), ("grpc.use_local_subchannel_pool", 1)]
# How often each habit comes, and the outcomes that are right for it besides UNAVAILABLE.
HABITS = {
    "usual": (960, {"OK"}),
    "large": (4, {"OK"}),
    "cancels": (12, {"OK", "CANCELLED"}),
    "expires": (12, {"OK", "DEADLINE_EXCEEDED"}),
    "stalls": (6, {"OK"}),
    "vanishes": (3, {"OK", "CANCELLED"}),
    "oversized": (3, {"RESOURCE_EXHAUSTED"}),
}


class Client:
    def __init__(self, address, calls, seed):
        self._address = address
        self._calls = calls
        self._random = random.Random(seed)

    def run(self, end):
        """The count of each habit's outcomes. Raises at a wrong answer or status."""
        outcomes = collections.Counter()
        while time.monotonic() < end:
            with grpc.insecure_channel(self._address, OPTIONS) as channel:
                habit = None
                while time.monotonic() < end and habit != "vanishes":
                    time.sleep(self._random.uniform(0, 0.6))
                    (habit,) = self._random.choices(list(HABITS), [weight for weight, _ in HABITS.values()])
                    outcome = self._call(channel, habit)
                    assert outcome in {"UNAVAILABLE", *HABITS[habit][1]}, (habit, outcome)
                    outcomes[habit, outcome] += 1
        return outcomes

    def _call(self, channel, habit):
        calls = self._calls
        choices = {"usual": calls.usual, "oversized": calls.oversized, "large": calls.large, "stalls": calls.large}
        call = self._random.choice(choices.get(habit, calls.large * 4 + calls.usual))
        moment = self._random.uniform(0, 0.1)
        stream = channel.stream_stream(call.method)(iter(call.requests), timeout=moment if habit == "expires" else 300)
        if habit in ("cancels", "vanishes"):
            time.sleep(moment)
            if habit == "vanishes":
                channel.close()
            stream.cancel()
            return "CANCELLED"
        if habit == "stalls":
            time.sleep(self._random.uniform(1, 20))
        digest = 0
        try:
            for reply in stream:
                digest = call.extend(digest, reply)
        except grpc.RpcError as error:
            is_right = error.code().name in {"UNAVAILABLE", *HABITS[habit][1]}
            return error.code().name if is_right else f"{error.code().name} from {call.method}: {error.details()}"
        return "OK" if digest == call.digest else f"a wrong answer from {call.method}"
