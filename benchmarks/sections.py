"""What is measured. A section is a function that fills in rows for one item of its list."""

import math
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time

import cases
from harness import FOLDER, Entry, Failure, environment
from workloads import MAIN, WORKLOADS

SIZES = {"1e4": (100, 100), "1e5": (250, 400), "1e6": (1000, 1000), "1e7": (2500, 4000)}
# The shapes of two operands, and which of them is a transposed view.
PRODUCTS = {
    "square": [((n, n), (n, n), None) for n in (64, 128, 256, 512, 1024, 2048)],
    "skinny": [
        ((m, k), (k, n), None)
        for m, k, n in [(64, 2048, 2048), (2048, 2048, 64), (2048, 64, 2048), (64, 2048, 64)]
    ],
    "vector": [
        ((256, 256), (256,), None),
        ((2048, 2048), (2048,), None),
        ((2048,), (2048, 2048), None),
    ],
    "transposed": [((512, 512), (512, 512), side) for side in ("left", "right")],
    "batched": [((b, n, n), (b, n, n), None) for b, n in [(48, 64), (8, 256)]],
}
PARAMETERS = {"one-large": [4_000_000], "200-small": [64, 4096, 10, 640, 300] * 40}
FLAT_OVER = 1000  # steps


def train(bench, name):
    peers = ["mt.compile", "torch", "torch.compile", "jax.jit"]
    peers += ["torch.channels_last"] * (len(WORKLOADS[name].shape) == 4)
    # Many short turns, since a shared machine's speed changes from one second to the next.
    row = bench.race("train", name, bench.alike(peers, "cases.train", name), turn=0.05, turns=25)
    if not any(bench.tables.get("rate", {}).values()):
        n = 1024
        arguments = (n, n), (n, n), None, "float32"
        entries = {"numpy": Entry("numpy", "cases.matmul", arguments)}
        entries |= bench.alike(["torch"], "cases.matmul", *arguments)
        bench.race("rate", f"{n} square, float32", entries, turn=0.12)["operations"] = 2 * n**3
    operations = bench.worker("minitensor", "minitensor").ask("call", "probes.operations", name)
    (rate,) = bench.tables["rate"].values()
    row["floor"] = operations / rate["operations"] * rate["numpy"]


def infer(bench, name):
    peers = ["torch", "torch.channels_last"] if name == "resnet18" else ["torch"]
    bench.race("infer", name, bench.alike(peers, f"pretrained.{name}"), turn=0.15)


def add(bench, name):
    peers = ["torch"] if name == "recording" else ["torch", "numpy"]
    bench.race("add", name, bench.alike(peers, "cases.small_add", name == "recording"))


def kernels(bench, name):
    for size, shape in SIZES.items():
        entries = bench.alike(["torch", "numpy"], "cases.kernel", name, *shape)
        bench.race("kernels", f"{name} {size}", entries, turn=0.02)


def matmul(bench, kind):
    for dtype in ("float32", "float64"):
        for left, right, transposed in PRODUCTS[kind]:
            operands = [
                "x".join(map(str, shape)) + ".T" * (side == transposed)
                for side, shape in {"left": left, "right": right}.items()
            ]
            entries = bench.alike(
                ["numpy", "torch"], "cases.matmul", left, right, transposed, dtype
            )
            row = bench.race("matmul", f"{' @ '.join(operands)} {dtype}", entries, turn=0.03)
            row["operations"] = 2 * math.prod(left) * (right[-1] if len(right) > 1 else 1)


def optim(bench, name):
    entries = bench.alike(["torch"], "cases.optimizer", "AdamW", PARAMETERS[name])
    entries["Lamb"] = Entry("minitensor", "cases.optimizer", ("Lamb", PARAMETERS[name]), False)
    bench.race("optim", name, entries)


def chain(bench, size):
    if bench.chosen("mt.compile"):
        count = int(float(size))
        entries = {
            "ten ops, compiled": Entry("mt.compile", "cases.chain", (10, count)),
            "ten ops": Entry("minitensor", "cases.chain", (10, count)),
            "one op": Entry("minitensor", "cases.chain", (1, count), False),
        }
        bench.race("chain", size, entries)


def memory_of(bench, peer, name, batch_factor=1, steps=5):
    """As `probes.memory`. A run that compiled a kernel has the compiler's memory in its figures."""
    if not peer.startswith("torch"):
        bench.fresh(peer, "probes.memory", name, batch_factor, 3)
    return bench.fresh(peer, "probes.memory", name, batch_factor, steps)


def memory(bench, name):
    added, whole = bench.row("memory", name), bench.row("process", name)
    for peer in bench.chosen("minitensor", "torch", "mt.compile"):
        is_long = peer == "minitensor" and name in MAIN and not bench.quick
        found = memory_of(bench, peer, name, steps=FLAT_OVER if is_long else 20)
        added[peer], whole[peer] = found["added"], found["process"]
        if is_long:
            bench.row("growth", name)["growth"] = found["growth"]


def scaling(bench, name):
    entries = {
        column: Entry("minitensor", "cases.train", (name, factor, 1), False)
        for column, factor in {"batch": 1, "ten times": 10}.items()
    }
    bench.race("scaling", name, entries, turns=3)
    row = bench.row("scaling-memory", name)
    for column, entry in entries.items():  # the race has filled the kernel cache
        row[column] = bench.fresh("minitensor", "probes.memory", *entry.arguments[:2], 2)["added"]


def sharing(bench, name):
    row = bench.row("sharing", name)
    pair = [bench.worker(column, "minitensor") for column in ("first", "second")]
    first, second = (worker.ask("prepare", "cases.train", name) for worker in pair)
    if first != second:
        raise Failure(f"two runs gave different losses: {first} and {second}")
    alone, together = [], []
    for _ in range(bench.turns(3)):
        alone += pair[0].ask("turn", 0.2)
        for worker in pair:
            worker.send("turn", 0.6)
        together.append(max(statistics.median(worker.receive()) for worker in pair))
    row.update(alone=statistics.median(alone), together=statistics.median(together))


def idle(bench, name):
    bench.row("idle", name)["CPU"] = bench.fresh("minitensor", "probes.idle_share", name)


def empty_caches(folder):
    return dict.fromkeys(("MINITENSOR_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "TMPDIR"), folder)


def start(bench, name):
    def lifetime(peer, *request, **variables):
        begun = time.perf_counter()
        return bench.fresh(peer, "probes.time_after", *request, **variables) - begun

    row = bench.row("start", name)
    if name == "cold-mlp":
        with tempfile.TemporaryDirectory() as folder:
            row["minitensor"] = lifetime("minitensor", "mlp", **empty_caches(folder))
        return
    peers = bench.chosen("minitensor", "torch", *["numpy"] * (name == "import"))
    workload = None if name == "import" else "mlp"
    turns = [[lifetime(peer, workload) for peer in peers] for _ in range(1 + bench.turns(3))]
    row.update(zip(peers, map(statistics.median, zip(*turns[1:], strict=True)), strict=True))


def first_call(bench, name):
    first, third = bench.row("first-call", name), bench.row("third-call", name)
    for peer in bench.chosen("mt.compile", "torch.compile", "jax.jit"):
        with tempfile.TemporaryDirectory() as folder:
            request, caches = ("probes.first_calls", name), empty_caches(folder)
            try:
                first[peer], third[peer], _ = bench.fresh(peer, *request, **caches)
                if peer == "mt.compile":
                    warm = bench.fresh(peer, *request, **caches)
                    first["warm cache"], third["warm cache"], _ = warm
                    *_, step = bench.fresh("minitensor", *request)
                    first["eager steps"], third["eager steps"] = step, 3 * step
            except Failure as failure:
                bench.note(f"first call of {name}: {peer} is left out: {failure}")


def ranks(bench, name):
    row = bench.row("ranks", name)
    mpiexec = shutil.which("mpiexec", path=sysconfig.get_path("scripts")) or "mpiexec"
    # The number of ranks, and each one's share of the batch.
    jobs = {"one rank": (1, 1), "two, a batch each": (2, 1), "two, half each": (2, 0.5)}
    times = {column: [] for column in jobs}
    script, seconds = (sys.executable, FOLDER / "ranks.py", name), "0.2" if bench.quick else "1"
    for _ in range(bench.turns(3)):
        for column, (count, share) in jobs.items():
            command = mpiexec, "-n", str(count), *script, str(share), seconds
            output = subprocess.check_output(command, env=environment(threads=1), input=b"")
            times[column].append(float(output) / (count * share))
    row.update({column: statistics.median(values) for column, values in times.items()})


SECTIONS = {
    "train": (train, WORKLOADS),
    "infer": (infer, ["resnet18", "distilgpt2"]),
    "add": (add, ["plain", "recording"]),
    "kernels": (kernels, cases.KERNELS),
    "matmul": (matmul, PRODUCTS),
    "optim": (optim, PARAMETERS),
    "chain": (chain, ["1e7"]),
    "memory": (memory, ["cnn", "gpt", "lstm", "resnet18"]),
    "scaling": (scaling, WORKLOADS),
    "sharing": (sharing, MAIN),
    "idle": (idle, ["mlp"]),
    "ranks": (ranks, ["cnn"]),
    "start": (start, ["import", "mlp", "cold-mlp"]),
    "first-call": (first_call, MAIN),
}
