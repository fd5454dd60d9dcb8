"""Epochs over files that the server reads, with a position that can be saved."""

import os
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import grpc

from tokenfeed import _loaders
from tokenfeed._batches import B
from tokenfeed._connection import RetryingCall
from tokenfeed._files import FileColumns, Files, Holdout, dataset_message, part_names
from tokenfeed._inputs import OnSkip, log_skip
from tokenfeed._plans import Plan
from tokenfeed._progress import ProgressLine
from tokenfeed._reader import Reader, Remainder, read_ahead, request_json
from tokenfeed._reporting import warn
from tokenfeed._tokenizer import Tokenizer
from tokenfeed._unlabelled import report_unlabelled
from tokenfeed.v1 import service_pb2

_STATE_VERSION = 1
# Makes a server of release 0.1 fail, rather than silently ignore fields that it does not know, such as a holdout. These
# bytes are put before a request that needs a later release, and Protobuf merges the two. A newer server replaces this
# `text_key` with the request's `column` or `group`, as the last member of a oneof wins. An older one keeps it, finds
# that key in no record, and quotes it in its error.
_FAIL_IF_OLDER = service_pb2.ReadDatasetRequest(
    dataset={"text_key": "(this data set needs a later release of the server)"}
).SerializeToString()


class Epoch(NamedTuple):
    """An epoch as a whole, over all ranks."""

    records: int
    batches: int
    efficiency: float | None
    """The share of the positions that is not padding, if the plan packs."""
    fingerprint: str


class Position(NamedTuple):
    epoch: int
    next_batch: int = 0
    """The first batch that no rank has had."""
    fingerprint: str = ""
    """Empty until the epoch's first batch."""


class Dataset(Reader[B]):
    """This rank's share of each epoch.

    Iterating carries on from the last batch that was taken, to the end of the epoch, and then the next epoch is due.
    It carries on exactly on another replica if one goes away.
    """

    _position: Position
    _is_resumed = False

    def __init__(
        self,
        tokenizer: Tokenizer,
        files: Files,
        plan: Plan[B],
        *,
        columns: FileColumns = "text",
        extra_keys: Sequence[str] = (),
        holdout: Holdout | None = None,
        shuffle_seed: int | None = None,
        remainder: Remainder = "pad",
        rank: int | None = None,
        world_size: int | None = None,
        progress: bool = True,
        on_skip: OnSkip = log_skip,
    ) -> None:
        """
        Args:
            files: Paths or globs under the server's --data-root. With a private server, any paths or s3:// URLs.
            plan: A `Collation` or a `Packing`.
            columns: Where a record has its input: a key, a tuple of two for a pair, or a `PromptCompletion`, `Chat`,
                `Words` or `TokenIds` of keys. A dictionary of those is a group, whose batches have a part by each name.
            extra_keys: Keys whose values are passed through to each batch's `extras`.
            holdout: Leaves out a fraction of the records, or takes only that fraction.
            shuffle_seed: Default: no shuffling.
            remainder: When the batches do not divide among the ranks, the last step is completed with fillers, is
                dropped, or is taken by some ranks only.
            rank: With `world_size`. Default: the variables RANK and WORLD_SIZE, or else the only rank.
            progress: Whether rank 0 shows the first reading of the files on standard error.
            on_skip: On rank 0, takes each skipped record's number and the reason. Default: logs a warning.
        """
        super().__init__(tokenizer, plan, part_names(columns), remainder, rank, world_size, progress)
        self._request = service_pb2.ReadDatasetRequest(
            dataset=self._located(dataset_message(files, columns, extra_keys, holdout)), shuffle_seed=shuffle_seed
        )
        self._maker = os.getpid()
        self._on_skip = on_skip
        self._seek(Position(0))

    @property
    def epoch(self) -> int:
        """The epoch of the next batch, from 0."""
        return self._position.epoch

    def set_epoch(self, epoch: int) -> None:
        """Goes to the start of `epoch`. If that is the current one, the position stays, as after `load_state_dict`."""
        # accelerate counts its passes from 0, which would undo a resume.
        is_miscounted = self._is_resumed and epoch < self.epoch and _loaders.calling_accelerate() is not None
        if epoch != self.epoch and not is_miscounted:
            self._seek(Position(epoch))

    def state_dict(self) -> dict[str, Any]:
        """The position after the batches taken so far, fit for JSON. It is equal on all ranks at the same step."""
        self._check_position_is_known()
        return {"version": _STATE_VERSION, **self._position._asdict()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Goes to a position that any rank saved, at any world size.

        If the files, tokenizer, plan or seed have changed since, reading raises `Error` with FAILED_PRECONDITION.
        """
        if state.get("version") != _STATE_VERSION or not set(Position._fields) <= set(state):
            raise ValueError(f"not a data set's state of version {_STATE_VERSION}: {dict(state)}")
        self._seek(Position(int(state["epoch"]), int(state["next_batch"]), str(state["fingerprint"])))
        self._is_resumed, self._loaded_state = True, dict(state)

    def describe(self) -> Epoch:
        """The current epoch's size, as for a learning rate's schedule. It waits for the first reading of the files."""
        return self._describe(self._position)

    def _describe(self, position: Position) -> Epoch:
        call, progress = RetryingCall(self._connection), ProgressLine(self._progress and self._rank()[0] == 0)
        # Ask for the summary alone: start past the last batch, and as rank 1, since only rank 0 gets skipped records.
        request = self._read_request(position._replace(next_batch=2**62), rank=1, world_size=2)
        for reply in call.retry(lambda channel: call.stream(channel, "ReadDataset", request)):
            response = service_pb2.ReadDatasetResponse.FromString(reply)
            progress.update(response)
            if response.HasField("epoch"):
                info = response.epoch
        efficiency = info.stats.efficiency if info.HasField("stats") else None
        return Epoch(info.records, info.batches, efficiency, info.fingerprint)

    def request_json(self) -> str:
        """The current epoch from its start, at this world size, as `tokenfeed inspect` reads it."""
        return request_json(self._request_at(self._position._replace(next_batch=0), 0, self._rank()[1]))

    def __iter__(self) -> Iterator[B]:
        worker = _loaders.worker_info()
        if worker is not None and worker.num_workers > 1 and self._given_rank is None and self._maker != os.getpid():
            warn(
                "each of the loader's workers reads all of this data set: tokenfeed.torch.Dataset divides it among them"
            )
        self._check_can_start(self._position)
        return self._count(self._read(self._position))

    def _check_can_start(self, start: Position) -> None:
        accelerate = self._check_start([self._request.dataset])
        if accelerate is None or not accelerate.skipped_batches:
            return
        if start.next_batch or accelerate.skipped_batches * accelerate.processes > self._describe(start).batches:
            raise _loaders.refusal("accelerate resumes by skipping batches, which cannot find this data set's position")

    def _seek(self, position: Position) -> None:
        self._position = position

    def _count(self, batches: Iterable[B]) -> Generator[B, None, None]:
        """Moves the position as batches are taken, however far ahead they were read."""
        epoch = self.epoch
        for batch in batches:
            before, after = vars(batch).pop("_step")
            if self._position not in (before, before._replace(fingerprint="")):
                raise RuntimeError(
                    f"the data set is at {self._position}, but the batch follows {before}: it was moved or read twice "
                    "during an iteration, or its replicas have different files"
                )
            self._position = after
            yield batch
        self._is_read_ahead = False
        if self.epoch == epoch:
            self._seek(Position(epoch + 1))

    def _read(self, start: Position, worker: int = 0, workers: int = 1) -> Generator[B, None, None]:
        """Yields this rank's batches at steps `worker`, `worker + workers` and so on.

        Each has the attribute `_step`, the positions before and after its step, which `_count` takes off again.
        """
        rank, world_size = self._rank()
        # The server sees each loader worker as a rank of a larger world, and so cannot apply `remainder` to the real
        # ranks. It is always asked to pad, and the batches that are not wanted are dropped here.
        share, shares = rank + worker * world_size, world_size * workers
        call, progress = RetryingCall(self._connection), ProgressLine(self._progress and share == 0)
        position = start
        reported = 0

        def attempt(channel: grpc.Channel) -> Iterator[B | service_pb2.SkippedInput | service_pb2.EpochInfo]:
            nonlocal position, reported
            skipped = 0  # A retried call reports all skipped records again, in the same order.
            for reply in call.stream(channel, "ReadDataset", self._read_request(position, share, shares)):
                response = service_pb2.ReadDatasetResponse.FromString(reply)
                progress.update(response)
                if response.HasField("epoch"):
                    position = position._replace(fingerprint=response.epoch.fingerprint)
                    total = response.epoch.batches
                    yield response.epoch
                elif response.HasField("skipped"):
                    skipped += 1
                    if skipped > reported:
                        reported = skipped
                        yield response.skipped
                elif response.HasField("progress"):
                    call.progressed()
                elif response.HasField("batch"):
                    call.progressed()
                    first = position.next_batch + worker * world_size
                    position = position._replace(next_batch=position.next_batch + shares)
                    if first + {"pad": 0, "uneven": rank, "drop": world_size - 1}[self._remainder] < total:
                        report_unlabelled(response.batch, "record {}".format)
                        batch = self._batch(response.batch)
                        vars(batch)["_step"] = [position._replace(next_batch=at) for at in (first, first + world_size)]
                        yield batch

        # A position within an epoch has a fingerprint, which the server checks, so the ranks need not compare theirs.
        is_agreed = start.next_batch > 0
        with read_ahead(call, attempt) as events:
            for event in events:
                if isinstance(event, service_pb2.SkippedInput):
                    self._on_skip(event.index, event.reason)
                elif not isinstance(event, service_pb2.EpochInfo):
                    yield event
                elif not is_agreed:
                    is_agreed = True
                    self._check_epoch_agrees(start, share, event.fingerprint)

    def _check_epoch_agrees(self, start: Position, share: int, fingerprint: str) -> None:
        reading = self._request_at(Position(start.epoch), 0, self._rank()[1]).SerializeToString()
        self._check_ranks_agree(reading, share, fingerprint.encode())

    def _read_request(self, position: Position, rank: int, world_size: int) -> bytes:
        request = self._request_at(position, rank, world_size)
        is_recent = request.dataset.WhichOneof("columns") in ("column", "group")
        message: bytes = (_FAIL_IF_OLDER if is_recent else b"") + request.SerializeToString()
        return message

    def _request_at(self, position: Position, rank: int, world_size: int) -> service_pb2.ReadDatasetRequest:
        request = service_pb2.ReadDatasetRequest(
            plan=self._plan_message(),
            epoch=position.epoch,
            start_batch=position.next_batch,
            expected_fingerprint=position.fingerprint,
            rank=rank,
            world_size=world_size,
            remainder=service_pb2.REMAINDER_PAD,
        )
        request.MergeFrom(self._request)
        _suit_older_servers(request)
        return request


def _suit_older_servers(request: service_pb2.ReadDatasetRequest) -> None:
    """Rewrites the columns in the form of release 0.1, unless the request needs a later release anyway."""
    dataset, plan = request.dataset, request.plan
    if dataset.extra_keys or dataset.HasField("holdout") or plan.skip_unlabelled:
        return
    if plan.collation.append_eos or plan.collation.first_position:
        return
    if (kind := dataset.column.WhichOneof("kind")) in ("text_key", "pair_keys", "prompt_completion_keys"):
        dataset.MergeFrom(service_pb2.Dataset(**{kind: getattr(dataset.column, kind)}))
