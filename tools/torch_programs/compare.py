"""Run real programs, unmodified, on PyTorch and on minitensor, and compare their losses.

    python tools/torch_programs/compare.py CHECKOUTS [name ...]

CHECKOUTS holds clones of the GitHub repositories in `REPOSITORIES`, each under its own name. They
need torchvision, tensorboard, tensorboardX, tiktoken, gymnasium, tyro, einops, pandas, requests,
SciPy, matplotlib and IPython. `pinned.py` says how chance is kept out.
"""

import argparse
import os
import pickle
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import samples

HERE = Path(__file__).resolve().parent
REPOSITORIES = [
    "karpathy/nanoGPT",
    "karpathy/makemore",
    "pytorch/examples",
    "vwxyzjn/cleanrl",
    "lucidrains/vit-pytorch",
    "d2l-ai/d2l-en",
    "eriklindernoren/PyTorch-GAN",
    "yunjey/pytorch-tutorial",
]
TOLERANCE = 1e-3  # of a loss's difference, over the largest loss


class Program(NamedTuple):
    command: str  # in which @ is the checkouts' folder, and % this one
    steps: int = 0  # how many losses to stop after; with 0 it runs to its end
    compared: int = 20  # how many to compare: training drifts apart from the last bits on
    then: str = ""  # a second command, which has only to run


GPT = "--device=cpu --dataset=letters --n_layer=2 --n_head=2 --n_embd=32 --block_size=16"
GPT += " --batch_size=4 --max_iters=10 --eval_interval=5 --eval_iters=2 --warmup_iters=2"
WORDS = "@/examples/word_language_model/main.py --data words --emsize 16 --nhid 16 --epochs 2"
WORDS += " --batch_size 8 --bptt 20"
GENERATE = "@/examples/word_language_model/generate.py --data words --words 20"
GAN = "@/PyTorch-GAN/implementations/{0}/{0}.py --n_epochs 1 --batch_size 16"
BOOK = "%/book.py @/d2l-en"
TUTORIAL = "@/pytorch-tutorial/tutorials"


def sections(chapter, names):
    return " ".join([BOOK, *[f"{chapter}/{name}" for name in names.split()]])


PROGRAMS = {
    "nanogpt": Program(
        f"@/nanoGPT/train.py {GPT} --gradient_accumulation_steps=2",
        then="@/nanoGPT/sample.py --device=cpu --num_samples=1 --max_new_tokens=20",
    ),
    "mnist": Program("@/examples/mnist/main.py --epochs 2 --save-model", compared=4),
    "vae": Program("@/examples/vae/main.py --epochs 2 --batch-size 64"),
    "dcgan": Program(
        "@/examples/dcgan/main.py --dataset folder --dataroot pictures --batchSize 8 --ngf 8"
        " --ndf 8 --niter 1 --manualSeed 1"
    ),
    "lstm": Program(f"{WORDS} --lr 2", then=GENERATE),
    "transformer": Program(f"{WORDS} --lr 0.5 --model Transformer", then=GENERATE),
    "ppo": Program("@/cleanrl/cleanrl/ppo.py --total-timesteps 128 --num-steps 16"),
    "vit": Program("%/vit.py @/vit-pytorch"),
    "d2l-preliminaries": Program(
        sections("preliminaries", "ndarray linear-algebra autograd probability lookup-api")
    ),
    "d2l-regression": Program(
        sections(
            "linear-regression",
            "oo-design synthetic-regression-data linear-regression-scratch"
            " linear-regression-concise weight-decay",
        ),
        compared=1000,
    ),
    "d2l-classification": Program(
        sections(
            "linear-classification",
            "image-classification-dataset classification softmax-regression-scratch"
            " softmax-regression-concise",
        )
    ),
    "d2l-builders": Program(
        sections(
            "builders-guide",
            "model-construction parameters init-param lazy-init custom-layer read-write",
        )
    ),
    "d2l-convolutions": Program(
        sections(
            "convolutional-neural-networks", "conv-layer padding-and-strides channels pooling lenet"
        )
    ),
    "makemore": Program("@/makemore/makemore.py -i names.txt --max-steps 8 --num-workers 2"),
    "makemore-gru": Program("@/makemore/makemore.py -i names.txt --max-steps 8 --type gru"),
    "dqn": Program(
        "@/cleanrl/cleanrl/dqn.py --total-timesteps 200 --learning-starts 100 --batch-size 16"
    ),
    "sac": Program(
        "@/cleanrl/cleanrl/sac_continuous_action.py --env-id Pendulum-v1 --total-timesteps 30"
        " --learning-starts 20 --batch-size 16 --buffer-size 100"
    ),
    "actor-critic": Program("@/examples/reinforcement_learning/actor_critic.py", 5),
    "regression": Program("@/examples/regression/main.py", 20),
    "mnist-rnn": Program("@/examples/mnist_rnn/main.py --epochs 1"),
    "wgan-gp": Program(GAN.format("wgan_gp"), 8),
    "infogan": Program(GAN.format("infogan"), 3),
    "aae": Program(GAN.format("aae"), 4),
    "birnn": Program(f"{TUTORIAL}/02-intermediate/bidirectional_recurrent_neural_network/main.py"),
    "tutorial-vae": Program(f"{TUTORIAL}/03-advanced/variational_autoencoder/main.py", 6),
}


def run(mode, command, steps, notes, checkouts, folder):
    words = [
        str({"@": checkouts, "%": HERE}[word[0]]) + word[1:] if word[0] in "@%" else word
        for word in shlex.split(command)
    ]
    pinned = [HERE / "pinned.py", mode, notes, str(steps)] if mode else []
    door = [] if mode == "record" else ["-m", "minitensor.torch"]
    path = os.pathsep.join([str(checkouts / "cleanrl"), os.environ.get("PYTHONPATH", "")])
    subprocess.run(
        [sys.executable, *door, *pinned, *words],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        check=True,
    )


def compare(program, checkouts, notes):
    """The number of losses that were compared, and their largest difference."""
    with tempfile.TemporaryDirectory() as top:
        if not notes.exists():
            folder = samples.make(Path(top, "theirs"), checkouts)
            run(
                "record",
                program.command,
                program.steps,
                notes.with_suffix(".new"),
                checkouts,
                folder,
            )
            notes.with_suffix(".new").rename(notes)
        folder = samples.make(Path(top, "ours"), checkouts)
        run("replay", program.command, program.steps, notes, checkouts, folder)
        if program.then:
            run(None, program.then, 0, notes, checkouts, folder)
    theirs, ours = (
        np.array(pickle.loads(path.read_bytes())["losses"])
        for path in (notes, notes.with_suffix(".replayed"))
    )
    if len(theirs) != len(ours):
        return len(theirs), np.inf
    errors = abs(ours - theirs)[: program.compared]
    return len(errors), errors.max(initial=0) / abs(theirs[: program.compared]).max(initial=1e-30)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("checkouts", type=Path, help=f"with clones of {', '.join(REPOSITORIES)}")
    parser.add_argument("names", nargs="*", help=f"some of {', '.join(PROGRAMS)}")
    parser.add_argument(
        "--keep", type=Path, help="a folder that keeps PyTorch's runs for next time"
    )
    options = parser.parse_args()
    if unknown := set(options.names) - PROGRAMS.keys():
        parser.error(f"there is no program {unknown.pop()!r}")
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.names or PROGRAMS:
            notes = Path(options.keep or scratch, f"{name}.notes").resolve()
            try:
                count, error = compare(PROGRAMS[name], options.checkouts.resolve(), notes)
                report = f"{count:4} losses, within {error:.0e}"
            except subprocess.CalledProcessError as failure:
                side = "PyTorch" if "record" in failure.cmd else "minitensor"
                error, report = np.inf, f"failed on {side}:\n{failure.stderr.decode()[-1800:]}"
            failures += not error <= TOLERANCE
            print(f"{name:20}{report}", flush=True)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
