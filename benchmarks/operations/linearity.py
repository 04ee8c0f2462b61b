"""What ten times the input costs, for each shape of input."""

import gc
import time

from benchmarks.operations.shapes import SHAPES, Shape
from benchmarks.report import print_table

# Ten would be exact. Larger tables miss the CPU's caches; a quadratic cost would show as a hundred.
_LINEAR_UP_TO = 15


def _cpu_ms(shape: Shape, profile: str, size: int, runs: int) -> float:
    costs = []
    for run in range(runs):
        work = shape(profile, size + 64 * run)  # a text that was seen before would cost less
        gc.collect()
        began = time.process_time()
        work()
        costs.append(time.process_time() - began)
    return min(costs) * 1e3


def linearity(profile: str, size: int) -> None:
    rows = []
    for name, shape in SHAPES.items():
        small, large = _cpu_ms(shape, profile, size // 10, runs=2), _cpu_ms(shape, profile, size, runs=1)
        verdict = "linear" if large <= _LINEAR_UP_TO * small else "NOT LINEAR"
        rows.append((name, f"{small:,.1f} ms", f"{large:,.1f} ms", f"{large / small:.1f}", verdict))
    print_table(
        f"CPU to mask and restore, `{profile}`: linear is a ratio of at most {_LINEAR_UP_TO}",
        ("Shape", f"{size // 10_000:,} KB", f"{size // 1000:,} KB", "Ratio", "Result"),
        rows,
    )
