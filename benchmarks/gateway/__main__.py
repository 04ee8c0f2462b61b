"""`maskgate serve`, with masking, restoring and durable audit on, beside LiteLLM with no guardrail."""

import argparse
import asyncio
import resource
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.gateway import litellm_peer, workloads
from benchmarks.gateway.install import maskgate
from benchmarks.gateway.prompts import chat_turn, tool_turn
from benchmarks.gateway.traffic import Provider
from benchmarks.gateway.workloads import Subject
from benchmarks.report import print_table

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


def row(work: str, target: str, ours: str, theirs: str, met: bool) -> tuple[str, ...]:
    return work, target, ours, theirs, "" if not target else "met" if met else "NOT MET"


async def measure(quick: bool) -> list[tuple[str, ...]]:
    requests, chunks, conversations, prompts = (100, 30, 4, 1) if quick else (1000, 205, 60, 5)
    provider, rows = Provider(), []
    async with await provider.start():
        with litellm(provider) as peer:
            peer_ms = {
                callers: await workloads.request_ms(peer, requests // 2, callers) for callers in CALLERS
            }
            peer_us = await workloads.chunk_us(peer, chunks)
            peer_streams = None if quick else await workloads.open_streams(peer, 1000, 20)

        for profile, share in REQUEST_SHARES.items():
            with maskgate(profile, provider) as install:
                ours = install.subject
                if profile == "balanced":
                    rows += await stream_rows(ours, chunks, 7 if quick else 20, peer_us, peer_streams)
                for callers, theirs in peer_ms.items():
                    ms = await workloads.request_ms(ours, requests, callers)
                    work = f"CPU per unseen 2 KB request, `{profile}`, {callers} at a time"
                    measured = f"{ms:.2f} ms (1/{theirs / ms:.1f})"
                    rows.append(
                        row(work, f"at most 1/{share}", measured, f"{theirs:.2f} ms", ms * share <= theirs)
                    )
                for history, turn in HISTORIES.items():
                    seen, unseen = await workloads.turn_40_ms(ours, conversations, turn)
                    measured = f"{seen:.1f} of {unseen:.1f} ms ({seen / unseen:.0%})"
                    work = f"Turn 40 of {history}, `{profile}`"
                    rows.append(row(work, "under 15%", measured, "", seen < 0.15 * unseen))
                lag = await workloads.lag_during_large_scans(ours, prompts)
                work = f"p99 lag of 200 streams during 1 MB scans, `{profile}`"
                rows.append(row(work, "under 100 ms", f"{lag:.0f} ms", "", lag < 100))
    return sorted(rows)


async def stream_rows(
    ours: Subject, chunks: int, seconds: int, peer_us: float, peer: workloads.Streams | None
) -> list[tuple[str, ...]]:
    us = await workloads.chunk_us(ours, chunks)
    streams = await workloads.open_streams(ours, 1000, seconds)

    def stream_row(what: str, target: str, shown: str, met: bool) -> tuple[str, ...]:
        theirs = shown.format(peer) if peer else ""
        return row(f"1,000 streams at 10 chunks/s: {what}", target, shown.format(streams), theirs, met)

    work, measured = "CPU per streamed chunk, restoring", f"{us:.0f} µs (1/{peer_us / us:.1f})"
    return [
        row(work, "at most 1/6", measured, f"{peer_us:.0f} µs", us * 6 <= peer_us),
        stream_row("finished", "all", "{0.finished:,}", streams.finished == 1000),
        # Lag and memory would look better for a server that kept some of the callers waiting.
        stream_row("open at once", "all", "{0.most_open:,}", streams.most_open == 1000),
        stream_row("p99 wait for the first chunk", "", "{0.p99_wait:,.0f} ms", True),
        stream_row("p99 chunk lag", "under 100 ms", "{0.p99_lag:,.0f} ms", streams.p99_lag < 100),
        stream_row("memory", "under 300 MB", "{0.megabytes:.0f} MB", streams.megabytes < 300),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--quick", action="store_true", help="small samples, and no 1,000 streams for LiteLLM"
    )
    quick = parser.parse_args().quick
    litellm_peer.install()
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 8192), hard))
    print_table("Gateway", ("Work", "Target", "Maskgate", "LiteLLM", "Result"), asyncio.run(measure(quick)))


if __name__ == "__main__":
    main()
