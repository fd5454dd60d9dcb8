"""Runs over weighted sources that the server reads, with a position that can be saved."""

import base64
import contextlib
import dataclasses
import math
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import grpc

from tokenfeed import _loaders
from tokenfeed._batches import B, Origin, SourceProgress
from tokenfeed._connection import RetryingCall
from tokenfeed._files import FileColumns, Files, Holdout, dataset_message, part_names
from tokenfeed._plans import Plan
from tokenfeed._progress import ProgressLine
from tokenfeed._reader import Reader, Remainder, read_ahead, request_json
from tokenfeed._reporting import log
from tokenfeed._tokenizer import Tokenizer
from tokenfeed._unlabelled import report_unlabelled
from tokenfeed.v1 import service_pb2

NO_WORKERS = (
    "a mixture cannot be read by this loader's workers: pass num_workers=0, as it reads ahead on its own thread, or "
    "give a tokenfeed.torch.Mixture to torchdata's StatefulDataLoader"
)

_STATE_VERSION = 1
# A run may wait a moment at any window's edge, which is not worth a line in its log.
_QUIET_SECONDS = 0.5


@dataclasses.dataclass(frozen=True)
class Source:
    """Files that a mixture takes rows from. `files`, `columns`, `extra_keys` and `holdout` are as for a `Dataset`."""

    name: str
    """Unique in its mixture. A saved state knows the source by it."""
    files: Files
    _: dataclasses.KW_ONLY
    weight: float = 1
    """Its share of the rows, among the sources that have passes left. With 0, no rows are taken from it."""
    passes: int | None = None
    """How many times its files are read through. Default: without end."""
    columns: FileColumns = "text"
    extra_keys: Sequence[str] = ()
    holdout: Holdout | None = None
    window_bytes: int | None = None
    """About how much of its files, as stored, is shuffled together. Default: 256 MiB."""

    def __post_init__(self) -> None:
        if isinstance(self.files, Mapping | Iterator):
            raise TypeError(f"files is a {type(self.files).__name__}, but must be a path, a glob or a list of them")
        if not (math.isfinite(self.weight) and self.weight >= 0):
            raise ValueError(f"weight is {self.weight}, but must be 0 or more")
        for option in ("passes", "window_bytes"):
            if (value := getattr(self, option)) is not None and value < 1:
                raise ValueError(f"{option} is {value}, but must be positive or None")
        self._message()  # So that a bad option is reported where it was written.

    def _message(self) -> service_pb2.Source:
        return service_pb2.Source(
            name=self.name,
            dataset=dataset_message(self.files, self.columns, self.extra_keys, self.holdout),
            weight=self.weight,
            passes=self.passes,
            window_bytes=self.window_bytes,
        )


class Position(NamedTuple):
    step: int = 0
    checkpoint: bytes = b""
    """The server's state before that step. Empty at the start."""


def _name_of(origin: Origin) -> str:
    return f"the record at {origin.position} in {origin.file!r}, of source {origin.source!r}"


def _log_skip(origin: Origin, reason: str) -> None:
    log(f"skipped {_name_of(origin)}: {reason}")


class Mixture(Reader[B]):
    """This rank's share of one run over weighted sources, which ends only if every source has `passes`.

    Iterating carries on from the last batch that was taken. It carries on exactly on another replica if one goes away.
    Each batch has its `origins` and the sources' `progress`.
    """

    def __init__(
        self,
        tokenizer: Tokenizer,
        sources: Sequence[Source],
        plan: Plan[B],
        *,
        shuffle_seed: int | None = None,
        balance: bool = False,
        remainder: Remainder = "pad",
        rank: int | None = None,
        world_size: int | None = None,
        progress: bool = True,
        on_skip: Callable[[Origin, str], object] = _log_skip,
    ) -> None:
        """
        Args:
            plan: A `Collation` or a `Packing`, without `max_batch_tokens` and `group_by_length`.
            shuffle_seed: Default: no shuffling.
            balance: Deals each step's rows so that attention costs every rank about the same.
            remainder: When a run's last rows do not fill a step, ranks that are left without any get a filler, the step
                is dropped, or those ranks end a step early.
            rank: With `world_size`. Default: the variables RANK and WORLD_SIZE, or else the only rank.
            progress: Whether rank 0 shows on standard error that it waits for files to be read.
            on_skip: On rank 0, takes each skipped record's `Origin` and the reason. Default: logs a warning.
        """
        super().__init__(tokenizer, plan, _common_parts(sources), remainder, rank, world_size, progress)
        self._request = service_pb2.ReadMixtureRequest(
            sources=[source._message() for source in sources],
            shuffle_seed=shuffle_seed,
            balance=balance,
            # A rank that ends a step early still needs that step's checkpoint, which comes with a filler.
            remainder=service_pb2.REMAINDER_DROP if remainder == "drop" else service_pb2.REMAINDER_PAD,
        )
        for source in self._request.sources:
            self._located(source.dataset)
        self._on_skip = on_skip
        self._start_at(Position())

    @property
    def step(self) -> int:
        """The number of steps taken since the run's start, which is the next batch's `index`."""
        return self._position.step

    def state_dict(self) -> dict[str, Any]:
        """The position after the batches taken so far, fit for JSON. It is equal on all ranks at the same step."""
        self._check_position_is_known()
        checkpoint = base64.b64encode(self._position.checkpoint).decode()
        return {"version": _STATE_VERSION, "step": self.step, "checkpoint": checkpoint}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Goes to a position that any rank saved, at any world size and batch size.

        Weights and passes may have changed since, and sources may have come or gone. If a source's files, columns or
        window, the tokenizer, the layout or the seed have changed, reading raises `Error` with FAILED_PRECONDITION.
        """
        try:
            position = Position(int(state["step"]), base64.b64decode(state["checkpoint"], validate=True))
            # A later step without its checkpoint would silently restart the run.
            is_valid = state["version"] == _STATE_VERSION and bool(position.step) == bool(position.checkpoint)
        except (KeyError, TypeError, ValueError):
            is_valid = False
        if not is_valid:
            raise ValueError(f"not a mixture's state of version {_STATE_VERSION}: {state!r}")
        self._start_at(position)
        self._loaded_state = dict(state)

    def _start_at(self, position: Position) -> None:
        self._position, self._has_ended = position, False

    def request_json(self) -> str:
        """The run from the present step on, at this world size, as `tokenfeed inspect` reads it."""
        return request_json(self._request_at(self._position, 0, self._rank()[1]))

    def __iter__(self) -> Iterator[B]:
        # Each worker would read the same rows, and the position would move in its own copy only.
        if _loaders.worker_info() is not None:
            raise RuntimeError(NO_WORKERS)
        self._check_can_start()
        return self._count()

    def _check_can_start(self) -> None:
        accelerate = self._check_start(source.dataset for source in self._request.sources)
        if accelerate is not None and accelerate.skipped_batches and self.step:
            raise _loaders.refusal("accelerate would skip batches of a mixture that has already resumed")

    def _count(self) -> Iterator[B]:
        """Moves the position as batches are taken, however far ahead they were read."""
        if self._has_ended:
            raise RuntimeError(
                f"the mixture ended after {self.step} steps, and has no further epoch: give its sources more passes, "
                "or load an earlier state"
            )
        expected = self._position
        with contextlib.closing(self._read(expected)) as steps:
            for batch, after in steps:
                self._check_is_at(expected)
                self._position = expected = after
                if not (batch.filler and self._remainder == "uneven"):
                    yield batch
        self._check_is_at(expected)
        self._has_ended, self._is_read_ahead = True, False

    def _check_is_at(self, expected: Position) -> None:
        if self._position != expected:
            raise RuntimeError(
                f"the mixture is at step {self.step}, but this iteration is at step {expected.step}: it was moved or "
                "read twice during an iteration"
            )

    def _read(self, start: Position) -> Generator[tuple[B, Position], None, None]:
        """This rank's batches, each with the position after it."""
        rank, world_size = self._rank()
        call = RetryingCall(self._connection)
        progress = ProgressLine(self._progress and rank == 0, _QUIET_SECONDS)
        position = start
        reported = 0

        def attempt(channel: grpc.Channel) -> Iterator[tuple[B, Position] | service_pb2.SkippedRecord]:
            nonlocal position, reported
            skipped = 0  # A step's skipped records come before its batch, so a new call reports them again.
            request = self._request_at(position, rank, world_size).SerializeToString()
            for reply in call.stream(channel, "ReadMixture", request):
                response = service_pb2.ReadMixtureResponse.FromString(reply)
                progress.update(response)
                if response.HasField("skipped"):
                    skipped += 1
                    if skipped > reported:
                        reported = skipped
                        yield response.skipped
                elif response.HasField("progress"):
                    call.progressed()
                elif response.HasField("batch"):
                    call.progressed()
                    position = Position(response.batch.batch.index + 1, response.batch.checkpoint)
                    skipped = reported = 0
                    yield self._mixed_batch(response.batch), position

        is_agreed = False
        with read_ahead(call, attempt) as events:
            for event in events:
                if isinstance(event, service_pb2.SkippedRecord):
                    self._on_skip(_origin(event.origin), event.reason)
                    continue
                if not is_agreed:  # A checkpoint has a digest of each source's files, and is the same for every rank.
                    is_agreed = True
                    reading = self._request_at(start, 0, world_size).SerializeToString()
                    self._check_ranks_agree(reading, rank, event[1].checkpoint)
                yield event

    def _mixed_batch(self, message: service_pb2.MixtureBatch) -> B:
        batch = self._batch(message.batch)
        batch.origins = list(map(_origin, message.origins))
        report_unlabelled(message.batch, lambda index: _name_of(batch.origins[index]))
        batch.progress = {each.source: SourceProgress(each.rows, each.passes) for each in message.progress}
        return batch

    def _request_at(self, position: Position, rank: int, world_size: int) -> service_pb2.ReadMixtureRequest:
        request = service_pb2.ReadMixtureRequest(checkpoint=position.checkpoint, rank=rank, world_size=world_size)
        request.MergeFrom(self._request)
        request.plan.CopyFrom(self._plan_message())
        return request


def _origin(message: service_pb2.Origin) -> Origin:
    return Origin(message.source, message.file, message.position, message.pass_index)


def _common_parts(sources: Sequence[Source]) -> tuple[str, ...]:
    """The server knows a group's parts only by their order, so all sources must name them alike."""
    if not isinstance(sources, Sequence) or not sources or not all(isinstance(each, Source) for each in sources):
        raise TypeError(f"sources is {sources!r}, but must be a list of one or more Sources")
    parts = part_names(sources[0].columns)
    for source in sources:
        if (others := part_names(source.columns)) != parts:
            raise ValueError(
                f"source {source.name!r} has the parts {list(others)}, and source {sources[0].name!r} has "
                f"{list(parts)}: either all are groups with the same names in the same order, or none is"
            )
    return parts
