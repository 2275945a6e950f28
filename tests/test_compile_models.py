"""Real models and training steps replay: with `strict`, running eagerly would be an error."""

import copy
import runpy
import types
from pathlib import Path

import finetune_resnet
import generate
import pytest
from test_compile import close, counted
from test_compile_state import agree

import minitensor as mt
from minitensor import distributions, nn, optim
from minitensor.nn import functional as F

workloads = types.SimpleNamespace(
    **runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "workloads.py"))
)
TINY = generate.Config(vocab_size=6, n_positions=8, n_embd=8, n_layer=2, n_head=2, resid_pdrop=0.1)


@pytest.mark.slow
@pytest.mark.parametrize("name", workloads.WORKLOADS)
def test_the_training_workloads_replay(name):
    x, y = map(mt.tensor, workloads.batch(name, batch_factor=0.1))
    steps = [workloads.training_step(mt, workloads.model(mt, name)) for _ in range(2)]
    compiled, recordings = counted(steps[0])
    for _ in range(3):
        close(compiled(x, y).detach(), steps[1](x, y).detach(), 1e-3)
    assert len(recordings) == 1


@pytest.mark.slow
def test_the_examples_models_replay():
    for model, x in [
        (generate.GPT2(TINY), mt.randint(0, 6, (2, 8))),
        (finetune_resnet.ResNet18(3), mt.randn(2, 3, 32, 32)),
    ]:
        compiled, recordings = counted(lambda x, model=model: model(x).square().mean().backward())
        for _ in range(3):
            model.zero_grad()
            compiled(x)
        assert len(recordings) == 1


def test_generation_replays_one_recording_with_its_sampling(monkeypatch):
    model, (compiled, recordings) = generate.GPT2(TINY).eval(), counted(generate.next_token)
    monkeypatch.setattr(generate, "compiled_next_token", compiled)
    texts = []
    for compiles in (False, True, True):
        mt.manual_seed(0)
        texts.append(list(generate.generate(model, [1], 30, 2.0, 4, compiled=compiles)))
    assert texts[0] == texts[1] == texts[2]
    assert len(recordings) == 1


def test_a_step_under_autocast_with_a_scaler_that_skips_and_grows():
    def program(wrap):
        model = nn.Linear(3, 2)
        optimizer, scaler = optim.SGD(model.parameters(), 0.1), optim.GradScaler(growth_interval=2)

        @wrap
        def step(x):
            optimizer.zero_grad()
            with mt.autocast("cpu", mt.float16):
                loss = model(x).square().mean()
            scaler.scale(loss).backward()
            scaler.unscale_(optimizer)
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            scaler.step(optimizer)
            scaler.update()

        for _ in range(24):
            step(mt.randn(4, 3))
            yield from (model.weight, mt.tensor(scaler.get_scale()))

    agree(program)


def test_autocast_from_outside_is_a_recording_of_its_own():
    layer = nn.Linear(3, 2)
    compiled = mt.compile(layer, strict=True)
    for enabled in (False, False, True, True, False):
        with mt.autocast("cpu", mt.float16, enabled=enabled):
            close(compiled(mt.ones(1, 3)).detach(), layer(mt.ones(1, 3)).detach(), 1e-2)


def test_gradients_for_each_sample_and_a_distribution():
    def program(wrap):
        model = nn.Sequential(nn.Embedding(5, 3), nn.Linear(3, 2))
        prior = distributions.Normal(mt.zeros(2), mt.ones(2))

        def loss(weights, token):
            posterior = distributions.Normal(nn.functional_call(model, weights, token), 1.0)
            kl = distributions.kl_divergence(posterior, prior)
            return (kl - prior.log_prob(posterior.loc)).sum()

        step = wrap(mt.vmap(mt.grad(loss), (None, 0)))
        for _ in range(20):
            weights = {name: p.detach() * 2 for name, p in model.named_parameters()}
            yield from step(weights, mt.randint(0, 5, 4)).values()

    agree(program)


def test_a_compiled_part_inside_a_compiled_step_with_an_average_of_the_model():
    def program(wrap):
        model = nn.Sequential(wrap(nn.Linear(3, 3)), nn.Tanh())
        average, optimizer = copy.deepcopy(model), optim.AdamW(model.parameters())

        @wrap
        def step(x):
            model.train().zero_grad()
            F.mse_loss(model(x), average.eval()(x).detach() + 1).backward()
            optimizer.step()

        for _ in range(20):
            step(mt.randn(2, 3))
            yield model.eval()(mt.ones(3))

    agree(program)


class Symmetric(nn.Module):
    def forward(self, x):
        return x + x.T


def test_computed_weights_recurrence_and_attention():
    def program(wrap):
        first, second = nn.utils.weight_norm(nn.Linear(4, 4)), nn.Linear(4, 4)
        nn.utils.parametrize.register_parametrization(second, "weight", Symmetric())
        model = nn.Sequential(first, second, nn.utils.spectral_norm(nn.Linear(4, 4)), nn.GRU(4, 4))
        attention = nn.MultiheadAttention(4, 2)

        @wrap
        def step(x):
            model.zero_grad()
            out, _ = model(x)
            attention(out, out, out)[0].sum().backward()

        for _ in range(4):
            step(mt.randn(3, 2, 4))
            yield from (p.grad for p in model.parameters())

    agree(program)
