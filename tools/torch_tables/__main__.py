"""Replay PyTorch's own test tables through `minitensor.torch`, values and gradients.

One process records the float32 samples of `op_db`, `module_db` and `optim_db` with PyTorch's
results, once. A second runs them on minitensor. An entry is "right" if all its samples are;
"different" if any gives another result; "missing" if it needs a name that minitensor lacks; and
otherwise "refused", with an error. Of a sample that draws random numbers, or leaves memory unset,
only the shapes and dtypes are compared. Tensors are recorded as values, without their strides.
"""

import argparse
import collections
import fnmatch
import importlib.metadata
import json
import subprocess
import sys
import warnings
from pathlib import Path

TABLES = ("op", "module", "optim")
VERDICTS = ("right", "different", "refused", "missing")
BUILD = Path(__file__).parents[2] / "build"


def is_chosen(name, patterns):
    return not patterns or any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns)


def write(path, content):
    """An interrupted run leaves no half of a file."""
    partial = path.with_name(f"{path.name}.partial")
    partial.write_bytes(content)
    partial.replace(path)


def chosen_entries(folder, patterns):
    """The names that the patterns choose, or None if a table has not been listed yet."""
    lists = [folder / f"{table}.names" for table in chosen_tables(patterns)]
    if not all(path.exists() for path in lists):
        return None
    return [n for path in lists for n in path.read_text().split() if is_chosen(n, patterns)]


def chosen_tables(patterns):
    return [t for t in TABLES if is_chosen(t, [pattern.split(".")[0] for pattern in patterns])]


def record(folder, patterns, dtype):
    warnings.simplefilter("ignore")  # the tables try deprecated forms on purpose
    import recording

    for table in chosen_tables(patterns):
        found = recording.entries(table, dtype)
        entries = {f"{table}.{name}": entry for name, entry in found.items()}
        write(folder / f"{table}.names", "\n".join(entries).encode())
        for name, entry in entries.items():
            if is_chosen(name, patterns) and not (folder / f"{name}.samples").exists():
                write(folder / f"{name}.samples", recording.record(entry))


def replay(folder, names, resume):
    import minitensor.torch

    minitensor.torch.install()
    import judging

    for name in names:
        path = folder / f"{name}.verdict"
        found = json.loads(path.read_text()) if resume and path.exists() else {}
        if found.get("verdict") != "right":
            found = judging.judge((folder / f"{name}.samples").read_bytes())
            write(path, json.dumps(found, indent=1).encode())
        yield name, found


def report(results):
    counts = collections.defaultdict(collections.Counter)
    for name, found in results:
        verdict, reasons = found["verdict"], found["reasons"]
        counts[name.split(".")[0]].update(
            {verdict: 1, "samples": found["samples"], "without values": found["without values"]}
        )
        if reasons:
            share = f"{len(reasons)} of {found['samples']}"
            print(f"{verdict} {name} ({share}): {reasons[0].splitlines()[0]}", flush=True)
    for table, count in counts.items():
        figures = ", ".join(f"{count[verdict]} {verdict}" for verdict in VERDICTS)
        print(f"{table}: {figures}; {count['samples']} samples,", end=" ")
        print(f"{count['without values']} of them compared by shape and dtype alone")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", help="such as 'op.linalg.*' or module.LSTM")
    parser.add_argument("--resume", action="store_true", help="skip what was right last time")
    parser.add_argument("--record", action="store_true", help="only record")
    parser.add_argument("--dtype", default="float32", help="of the ops' samples")
    default = BUILD / f"torch-tables-{importlib.metadata.version('torch')}"
    parser.add_argument("--folder", type=Path, default=default, help="for samples and verdicts")
    options = parser.parse_args()
    folder, patterns = options.folder / options.dtype, options.patterns
    folder.mkdir(parents=True, exist_ok=True)
    if options.record:
        return record(folder, patterns, options.dtype)
    names = chosen_entries(folder, patterns)
    if names is None or not all((folder / f"{name}.samples").exists() for name in names):
        subprocess.run([sys.executable, sys.argv[0], "--record", *sys.argv[1:]], check=True)
        names = chosen_entries(folder, patterns)
    if not names:
        parser.error(f"no entry matches {' '.join(patterns)}")
    return report(replay(folder, names, options.resume))


main()
