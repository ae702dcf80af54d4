"""Made-up tuning spaces for search.py, so that the search isn't judged on the recorded spaces alone."""

import itertools
import math
import random
from collections.abc import Iterator
from pathlib import Path

Row = tuple[tuple[int | str, ...], float | None]  # the axes' values, and the time unless the point fails


def gemm(size: int) -> Iterator[Row]:
    """A rough model of a tiled GEMM, with occupancy, waves, spills, and points that need too much of the GPU."""
    blocks, tiles = (16, 32, 64, 96, 128, 256), (1, 2, 4, 8, 16)
    layouts = {"plain": 1.35, "padded": 1.05, "swizzled": 1.0}
    for point in itertools.product(blocks, blocks, (8, 16, 32, 64), tiles, tiles, (1, 2, 3), (1, 2, 4), (1, 4)):
        bm, bn, bk, tm, tn, stages, vector, unroll = point
        threads = (bm // tm) * (bn // tn)
        if not 32 <= threads <= 1024 or tn % vector:
            continue
        registers = 24 + tm * tn + (tm + tn) * (2 if unroll > 1 else 1)
        for layout, conflicts in layouts.items():
            shared = 4 * stages * bk * (bm + bn + 8 * (layout == "padded"))
            resident = min(65536 // (min(registers, 255) * threads), 100_000 // shared, 2048 // threads, 16)
            if resident == 0 or shared > 49152:
                yield (*point, layout), None
                continue
            count = math.ceil(size / bm) * math.ceil(size / bn)
            each = math.ceil(count / 108)
            warps = min(resident, each) * math.ceil(threads / 32)
            loads = 2.5 * conflicts * (1 / tm + 1 / tn) / math.sqrt(vector) + 14 * (1 / bm + 1 / bn)
            stalls = 1 + 6 / (warps * stages * (1.3 if unroll > 1 else 1)) + 2 / bk
            spills = 1 + max(0, registers - 255) / 10
            yield (*point, layout), each * bm * bn * math.hypot(1, loads) * stalls * spills


def rugged(seed: int) -> Iterator[Row]:
    """Each axis has a random effect, and so do some pairs. Two of the axes are words, and one corner fails."""
    draw = random.Random(seed)
    axes: list[list[int | str]] = [[1, 2, 4, 8, 16, 32], [*range(1, 9)], [*range(32, 257, 32)], [1, 2, 3, 4], [0, 1]]
    axes += [list("abcde"), list("xyz")]
    alone = []
    for values in axes:
        centre, bend = draw.random(), 0 if isinstance(values[0], str) else draw.uniform(0.3, 2)
        steps = [i / (len(values) - 1) for i in range(len(values))]
        alone.append([bend * (step - centre) ** 2 + draw.gauss(0, 0.05 if bend else 0.2) for step in steps])
    pairs = {
        (a, b): [[draw.gauss(0, 0.07) for _ in axes[b]] for _ in axes[a]]
        for a, b in draw.sample(list(itertools.combinations(range(len(axes)), 2)), 5)
    }
    for rows in itertools.product(*(range(len(values)) for values in axes)):
        total = sum(alone[axis][row] for axis, row in enumerate(rows))
        total += sum(table[rows[a]][rows[b]] for (a, b), table in pairs.items())
        cliff = 20 if rows[2] + 2 * rows[3] > 10 else 1
        time = None if rows[0] + rows[1] > 8 else cliff * math.exp(total)
        yield tuple(values[row] for values, row in zip(axes, rows, strict=True)), time


def write_spaces(folder: Path) -> list[Path]:
    """Each point also gets a lasting 2% of its own, as a compiler's whims give it."""
    spaces = {"gemm_1024": gemm(1024), "gemm_4096": gemm(4096), "rugged_1": rugged(1), "rugged_2": rugged(2)}
    files = []
    for name, rows in spaces.items():
        draw = random.Random(name)
        lines = [
            ",".join([*map(str, values), "" if time is None else f"{time * draw.lognormvariate(0, 0.02):.6g}"])
            for values, time in rows
        ]
        files.append(folder / f"made_up_{name}.csv")
        files[-1].write_text("\n".join(["axes and time", *lines, ""]))
    return files
