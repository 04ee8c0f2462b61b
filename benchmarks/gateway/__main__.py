"""`maskgate serve`, with masking, restoring and durable audit on, beside LiteLLM with no guardrail."""

import argparse
import asyncio
import resource
import statistics
import tempfile
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.gateway import litellm_peer, workloads
from benchmarks.gateway.install import maskgate
from benchmarks.gateway.prompts import chat_turn, tool_turn
from benchmarks.gateway.traffic import Provider
from benchmarks.gateway.workloads import Streams, Subject
from benchmarks.report import print_table


class Sizes(NamedTuple):
    requests: int
    chunks: int
    conversations: int
    large_prompts: int
    stream_seconds: int


Row = tuple[str, ...]

FULL, QUICK = Sizes(500, 205, 40, 5, 20), Sizes(40, 20, 4, 1, 7)
ROUNDS = 3
CALLERS = (16, 1)
REQUEST_SHARES = {"fast": 5, "balanced": 2}
HISTORIES = {"an agent": tool_turn, "a chat": chat_turn}


@contextmanager
def litellm(provider: Provider) -> Iterator[Subject]:
    config = {"model_list": [litellm_peer.model("m", "openai/gpt-4o", provider.url)]}
    with (
        tempfile.TemporaryDirectory() as folder,
        litellm_peer.running_litellm(config, Path(folder)) as server,
    ):
        yield Subject(server, litellm_peer.KEY, provider)


def row(work: str, target: str, ours: str, theirs: str, met: bool) -> Row:
    return work, target, ours, theirs, "" if not target else "met" if met else "NOT MET"


async def side_by_side(
    work: str,
    share: int,
    shown: str,
    cost: Callable[[Subject], Awaitable[float]],
    ours: Subject,
    peer: Subject,
) -> Row:
    """The two take turns, because a shared machine's speed drifts from minute to minute."""
    rounds = [(await cost(ours), await cost(peer)) for _ in range(ROUNDS)]
    mine, theirs = map(statistics.mean, zip(*rounds, strict=True))
    measured = f"{shown.format(mine)} (1/{theirs / mine:.1f})"
    return row(work, f"at most 1/{share}", measured, shown.format(theirs), mine * share <= theirs)


async def profile_rows(profile: str, ours: Subject, peer: Subject, sizes: Sizes) -> list[Row]:
    rows = []
    if profile == "balanced":
        chunk = partial(workloads.chunk_us, chunks=sizes.chunks)
        rows.append(
            await side_by_side("CPU per streamed chunk, restoring", 6, "{:.0f} µs", chunk, ours, peer)
        )
    for callers in CALLERS:
        work = f"CPU per unseen 2 KB request, `{profile}`, {callers} at a time"
        request = partial(workloads.request_ms, count=sizes.requests, callers=callers)
        rows.append(await side_by_side(work, REQUEST_SHARES[profile], "{:.2f} ms", request, ours, peer))
    for history, turn in HISTORIES.items():
        seen, unseen = await workloads.turn_40_ms(ours, sizes.conversations, turn)
        measured = f"{seen:.1f} of {unseen:.1f} ms ({seen / unseen:.0%})"
        rows.append(
            row(f"Turn 40 of {history}, `{profile}`", "under 15%", measured, "", seen < 0.15 * unseen)
        )
    lag = await workloads.lag_during_large_scans(ours, sizes.large_prompts)
    work = f"p99 lag of 200 streams during 1 MB scans, `{profile}`"
    return [*rows, row(work, "under 100 ms", f"{lag:.0f} ms", "", lag < 100)]


def stream_rows(ours: Streams, peer: Streams | None) -> list[Row]:
    def stream_row(what: str, target: str, shown: str, met: bool) -> Row:
        theirs = shown.format(peer) if peer else ""
        return row(f"1,000 streams at 10 chunks/s: {what}", target, shown.format(ours), theirs, met)

    return [
        stream_row("finished", "all", "{0.finished:,}", ours.finished == 1000),
        # Lag and memory would look better for a server that kept some of the callers waiting.
        stream_row("open at once", "all", "{0.most_open:,}", ours.most_open == 1000),
        stream_row("p99 wait for the first chunk", "", "{0.p99_wait:,.0f} ms", True),
        stream_row("p99 chunk lag", "under 100 ms", "{0.p99_lag:,.0f} ms", ours.p99_lag < 100),
        stream_row("memory", "under 300 MB", "{0.megabytes:.0f} MB", ours.megabytes < 300),
    ]


async def measure(sizes: Sizes) -> list[Row]:
    provider, rows = Provider(), []
    async with await provider.start():
        with litellm(provider) as peer:
            for profile in REQUEST_SHARES:
                with maskgate(profile, provider) as install:
                    rows += await profile_rows(profile, install.subject, peer, sizes)
            theirs = (
                None if sizes is QUICK else await workloads.open_streams(peer, 1000, sizes.stream_seconds)
            )
        with maskgate("balanced", provider) as install:
            ours = await workloads.open_streams(install.subject, 1000, sizes.stream_seconds)
    return sorted(rows + stream_rows(ours, theirs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--quick", action="store_true", help="small samples, and no 1,000 streams for LiteLLM"
    )
    sizes = QUICK if parser.parse_args().quick else FULL
    litellm_peer.install()
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 8192), hard))
    print_table("Gateway", ("Work", "Target", "Maskgate", "LiteLLM", "Result"), asyncio.run(measure(sizes)))


if __name__ == "__main__":
    main()
