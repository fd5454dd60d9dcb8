"""Requests that cost a server far more than their sender, for the fairness benchmark and the soak."""

from support.server import pb

SERVICE = "/tokenfeed.v1.TokenizerService/"
GLOBS = 10_000
GLOBBED_FILES = 2000
SPACELESS_BYTES = 60_000_000
# The server rejects a word of over 16 MiB for WordPiece and Unigram, so they get those bytes as several texts.
SPACELESS_PARTS = 4


def epoch_request(files, max_length=2048, seed=None, batch_size=32):
    """Loads and plans an epoch, but starts past its end, so that the reply is little more than its EpochInfo."""
    plan = {"packing": {"max_length": max_length, "pad_token_id": 0}, "batch_size": batch_size}
    request = pb.ReadDatasetRequest(dataset={"files": files}, plan=plan, shuffle_seed=seed, start_batch=2**40)
    return request.SerializeToString()


def epoch_info(replies):
    (info,) = [reply.epoch for reply in map(pb.ReadDatasetResponse.FromString, replies) if reply.HasField("epoch")]
    return info


def write_globbed_files(root):
    """Each has one record."""
    (root / "many").mkdir()
    for index in range(GLOBBED_FILES):
        (root / "many" / f"{index:04}.txt").write_text(f"record {index}\n")


def globs_request():
    """Each glob matches one file, and no two are spelt alike, so that none can be skipped."""
    return epoch_request([f"many/*{index % GLOBBED_FILES:04}[.{index}]txt" for index in range(GLOBS)])
