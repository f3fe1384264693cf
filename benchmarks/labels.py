"""The seven methods beside crowd-kit in one run: CPU seconds summed over threads, and Tables 1 and 2 for both.

python benchmarks/labels.py --task pos      (crowd-kit takes minutes)
"""

import argparse
import time

from common import load_task, quality

from softcrowd import soft_labels
from softcrowd.labels.averages import PAPER_METHODS
from softcrowd.labels.registry import ENGINES

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--task", default="pos", choices=["rte", "pos"])
task = load_task(parser.parse_args().task)
gold, totals = task.items.set_index("item")["gold"], {}
for engine in ENGINES:
    soft_labels(task.votes if engine == "native" else task.votes[:20], classes=task.classes, engine=engine)  # warm-up
    parts, totals[engine] = [], 0.0
    for method in PAPER_METHODS:
        start = time.process_time()
        parts.append(soft_labels(task.votes, method, classes=task.classes, engine=engine))
        totals[engine] += (seconds := time.process_time() - start)
        print(
            f"{engine:9}{method:9} {seconds:8.3f} s   {{:.2f}} {{:.3f}}".format(*quality(parts[-1], gold)), flush=True
        )
    print(
        f"{engine:9}{'agg':9} {totals[engine]:8.3f} s   {{:.2f}} {{:.3f}}".format(
            *quality(sum(parts) / len(parts), gold)
        )
    )
print(f"crowd-kit takes {totals['crowdkit'] / totals['native']:.0f} times as long.")
