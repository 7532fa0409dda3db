"""Run each benchmark in its own process: `python -m benchmarks [NAME ...]`."""

import subprocess
import sys

TOPICS = [
    "default_job",
    "boxrf",
    "kriging",
    "variogram",
    "kriged_boxrf",
    "lssvr",
    "simulation",
    "mwd",
    "importing",
    "blocks",
    "geology",
    "shapes",
    "scene",
    "window",
    "doors",
]

if __name__ == "__main__":
    print("| Work | Orebox | Peer | Peer's time | Ratio | Peak memory |")
    print("|---|---|---|---|---|---|", flush=True)
    statuses = [
        subprocess.call([sys.executable, "-m", f"benchmarks.{topic}"])
        for topic in sys.argv[1:] or TOPICS
    ]
    sys.exit(any(statuses))
