"""Time minitensor beside its peers, and hold the figures against the project's targets.

Each library has its own process. They take turns, with the same number of threads, and a figure is
the median over the turns. Their results are compared before anything is timed. Linux only.
"""

import argparse
import contextlib
import json
import platform
import sys
import time
import traceback
from importlib import metadata
from pathlib import Path

import report
from harness import CORES, Bench, Failure, foreign_seconds
from sections import SECTIONS

PEERS = "mt.compile", "torch", "torch.channels_last", "torch.compile", "jax.jit", "numpy"


def parse():
    listing = "\n".join(f"  {name}: {', '.join(items)}" for name, (_, items) in SECTIONS.items())
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"sections and their items:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("only", nargs="*", help="such as matmul or train:cnn,gpt; by default all")
    parser.add_argument("--peers", default=",".join(PEERS), help="none, or some of %(default)s")
    parser.add_argument("--quick", action="store_true", help="take two turns, for a rough figure")
    parser.add_argument("--out", type=Path, help="the JSON file; by default a new one in build/")
    options = parser.parse_args()

    def checked(names, known):
        if unknown := [name for name in names if name not in known]:
            parser.error(f"{unknown[0]!r} is not one of {', '.join(known)}")
        return names

    options.peers = checked(options.peers.split(","), [*PEERS, "none"])
    options.plan = []
    for choice in options.only or SECTIONS:
        section, _, items = choice.partition(":")
        known = list(SECTIONS[checked([section], SECTIONS)[0]][1])
        options.plan.append((section, checked(items.split(","), known) if items else known))
    options.out = options.out or report.RESULTS / time.strftime("%Y%m%d-%H%M%S.json")
    return options


def machine():
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    found = [f"{CORES} cores of {names[0] if names else platform.machine()}"]
    found.append(f"Python {platform.python_version()}")
    for package in ("numba", "numpy", "torch", "jax", "transformers", "mpich"):
        with contextlib.suppress(metadata.PackageNotFoundError):
            found.append(f"{package} {metadata.version(package)}")
    return ", ".join(found)


def measure(bench, section, item):
    print(f"{section}:{item}", file=sys.stderr, flush=True)
    try:
        SECTIONS[section][0](bench, item)
    except Exception as error:  # the other items are still worth having
        if not isinstance(error, Failure):
            traceback.print_exc()
        bench.note(f"{section}:{item} FAILED: {error}")
        bench.dismiss()


def main():
    options = parse()
    bench = Bench(options.peers, options.quick)
    results = {
        "machine": machine(),
        "command": " ".join(["python benchmarks/run.py", *sys.argv[1:]]),
        "tables": bench.tables,
        "notes": bench.notes,
        "seconds": {},
    }
    options.out.parent.mkdir(parents=True, exist_ok=True)
    for section, items in options.plan:
        start, foreign = time.perf_counter(), foreign_seconds()
        try:
            for item in items:
                measure(bench, section, item)
        finally:
            bench.dismiss()
            seconds = results["seconds"][section] = time.perf_counter() - start
            # A library whose threads wait for each other can lose far more than this share.
            if (share := (foreign_seconds() - foreign) / seconds) > 0.15:
                bench.note(f"{section} is unreliable: other programs took {share:.0%} of a core")
            options.out.write_text(json.dumps(results, indent=1))
    print(f"\n{report.markdown(results)}")
    print(f"\nThis took {sum(results['seconds'].values()):.0f} s. The results are in {options.out}")
    return any("FAILED" in note or "DISAGREES" in note for note in bench.notes)


if __name__ == "__main__":
    sys.exit(main())
