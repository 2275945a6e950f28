"""One library, in a process of its own. It prepares and times cases as `run.py` asks."""

import importlib
import json
import sys
import time

import cases
from threadpoolctl import threadpool_limits

BURST = 0.02  # seconds in one timing


def timings(function, count):
    """Seconds for one call, from each of several bursts of calls that follow a warm-up."""
    calls, start = 0, time.perf_counter()
    while time.perf_counter() - start < 3 * BURST or calls < 3:
        function()
        calls += 1
    each = max(1, round(BURST * calls / (time.perf_counter() - start)))
    results = []
    for _ in range(count):
        start = time.perf_counter()
        for _ in range(each):
            function()
        results.append((time.perf_counter() - start) / each)
    return results


def serve(peer):
    lib = importlib.import_module(peer.partition(".")[0])
    replies, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        request = json.loads(line)
        if "case" in request:
            if hasattr(lib, "set_num_threads"):
                lib.set_num_threads(request["threads"])
            threadpool_limits(request["threads"], "blas")
            try:
                function, reply = getattr(cases, request["case"])(lib, peer, *request["arguments"])
            except Exception as error:  # torch.compile needs a C++ compiler, which may be missing
                reply = f"{type(error).__name__}: {error}"[:200]
        else:
            reply = timings(function, request["count"])
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    serve(sys.argv[1])
