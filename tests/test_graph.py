"""mt.graph: its boxes, its folding and its picture."""

import itertools
import math
from xml.etree import ElementTree

import numpy as np
import pytest
from support import leaf

import minitensor as mt
from minitensor import nn
from minitensor.debug.watcher import Watcher


def texts(graph):
    return [x.text for x in ElementTree.fromstring(graph.svg()).iter() if x.tag.endswith("text")]


def by_name(graph):
    return {box.name: box for box in graph.boxes}


def check(graph):
    """Inputs come first, and no two boxes overlap."""
    assert all(source < at for at, box in enumerate(graph.boxes) for source in box.inputs)
    drawn = [x[0] for x in ElementTree.fromstring(graph.svg()) if x.tag.endswith("}g")]
    places = sorted([float(x.get(key)) for key in ("y", "x", "width")] for x in drawn)
    assert len(places) == len(graph.boxes)
    for (y, x, width), (next_y, next_x, _) in itertools.pairwise(places):
        assert x >= 0
        assert y < next_y or x + width < next_x


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.inner = nn.Sequential(nn.Linear(2, 2), nn.Tanh())

    def forward(self, x):
        return x + self.inner(x)


def test_the_order_is_the_walks_and_the_gradients_are_right():
    a, b = leaf([1.0, 2.0]), leaf([3.0, 4.0])
    u = a * b
    loss = (u.sin() + mt.frexp(u).mantissa.exp() * 0).sum()
    graph = mt.graph(loss, {"a": a, "b": b, "u": u})
    check(graph)
    boxes, slopes = by_name(graph), np.cos([3, 8])
    assert boxes["u = multiply"].gradient == pytest.approx(np.linalg.norm(slopes))
    assert boxes["a"].gradient == pytest.approx(np.linalg.norm(slopes * [3, 4]))
    assert [graph.boxes[i].name for i in boxes["u = multiply"].inputs] == ["a", "b"]
    assert boxes["frexp"].results == ("float64[2]",)
    assert a.grad is None

    class Visits(Watcher):
        names = ()

        def visit(self, node):
            self.names += (node.op.name,) if node and node.op.name != "pick" else ()

    visits = Visits()
    visits.start()
    try:
        loss.backward()
    finally:
        visits.stop()
    ops = sorted((box for box in graph.boxes if box.steps), key=lambda box: box.steps[0])
    assert tuple(box.name.split()[-1] for box in ops) == visits.names


def numbers(graph):
    return [(box.name, box.value, box.signed_gradient) for box in graph.boxes]


def test_a_graph_of_numbers_shows_values_signs_and_constants():
    w, b, x, y = leaf(2.0), leaf(-1.0), mt.tensor(-3.0, dtype="float64"), mt.tensor(0.5)
    graph = mt.graph((w * x + b - y).square(), {"w": w, "b": b, "x": x, "y": y})
    check(graph)
    assert numbers(graph) == [
        *[("w", 2, 45), ("x", -3, None), ("multiply", -6, -15), ("b", -1, -15), ("add", -7, -15)],
        *[("y", 0.5, None), ("subtract", -7.5, -15), ("square", 56.25, 1)],
    ]
    assert {"value -7.5", "grad -15"} <= set(texts(graph))
    assert repr(graph).splitlines()[1].split()[-3:] == ["56.25", "1", "#2"]
    difference = mt.graph(1 - w).boxes
    assert [difference[i].value for i in difference[-1].inputs] == [1, 2]


def test_values_are_found_through_views_writes_and_vectors():
    v = leaf([1.0, 2.0])
    total = (v + 1).sum() + v[1]
    total += v[0]
    values = [box.value for box in mt.graph(total + 1).boxes if box.kind == "op"]
    assert values == [None, 5, 2, 7, 1, 8, 8, 9]


def test_no_value_is_shown_that_the_op_did_not_give():
    b = leaf(1.0)
    loss = (b + 1 + 1).sin()
    with mt.no_grad():
        b += 10
    assert [box.value for box in mt.graph(loss).boxes if box.name == "add"] == [None, 3]
    total = b + mt.tensor(5.0, dtype="float64")
    with mt.no_grad():
        b += 1
    assert by_name(mt.graph(total))["constant"].value is None
    swamped = mt.graph(mt.tensor(1e8, requires_grad=True) + mt.tensor(5.0))
    assert by_name(swamped)["constant"].value is None


def test_after_backward_the_stored_gradients_are_shown():
    model = Block()
    loss = model(mt.ones(3, 2)).sum()
    before = by_name(mt.graph(loss))
    loss.backward()
    after = mt.graph(loss)
    for name, parameter in model.named_parameters():
        norm = pytest.approx(np.linalg.norm(parameter.grad.numpy()))
        assert before[name].gradient == by_name(after)[name].gradient == norm
    assert by_name(after)["tanh"].detail == "inner.1 (Tanh)"
    assert by_name(after)["tanh"].gradient is None
    assert "backward has freed the graph" in repr(after)


def test_no_hook_is_called():
    calls, x, model = [], leaf([1.0]), nn.Tanh()
    model.register_full_backward_hook(lambda *given: calls.append(given))
    assert "hooks" in repr(mt.graph(model(x).sum()))
    x.register_hook(calls.append)
    assert "hooks" in repr(mt.graph(x.sum()))
    assert not calls


def test_graphs_that_cannot_be_walked_are_still_drawn():
    x = leaf([1.0, 2.0])
    y = x.exp()
    loss = y.sum()
    y.detach().zero_()
    for output in (loss, x * 2, x, x.sum() * 1j):
        check(mt.graph(output))
        assert all(box.gradient is None for box in mt.graph(output).boxes)


def test_a_large_graph_folds_by_module():
    model = nn.Sequential(*[Block() for _ in range(8)])
    loss = model(mt.ones(1, 2)).sum()
    assert {box.kind for box in mt.graph(loss).boxes} == {"leaf", "constant", "op"}
    graph = mt.graph(loss, max_boxes=10)
    assert [box.name for box in graph.boxes] == [*(f"{n} (Block)" for n in range(8)), "sum"]
    assert graph.boxes[7].detail.endswith("ops, 6 parameters")
    assert [box.name for box in mt.graph(loss, depth=0).boxes] == ["Sequential", "sum"]
    for limit in (3, 10, 20, 30, 60):
        check(mt.graph(loss, max_boxes=limit))
        assert len(mt.graph(loss, max_boxes=limit).boxes) <= limit


def test_a_module_that_is_called_again_has_a_box_for_each_call():
    block = Block()
    graph = mt.graph(block(block(mt.ones(2))).sum(), depth=0)
    names = ["inner.0.weight", "inner.0.bias", "Block", "Block", "sum"]
    assert sorted(box.name for box in graph.boxes) == sorted(names)
    check(graph)


@pytest.mark.parametrize("form", ["deep", "wide"])
def test_ten_thousand_nodes_make_a_small_picture(form):
    y = x = leaf([1.0])
    if form == "deep":
        for _ in range(10_000):
            y = y + x
    else:
        y = mt.concat([leaf([1.0]) for _ in range(10_000)])
    graph = mt.graph(y.sum())
    check(graph)
    assert len(graph.svg()) < 20_000
    assert graph.boxes[0].gradient == (10_001 if form == "deep" else 1)


def test_names_stay_text(tmp_path):
    name, x = '<a href="\'">&]]>\0\ud800日本', leaf([0.0])
    graph = mt.graph(x.sqrt().sum(), {name: x})
    assert name.replace("\0\ud800", "\ufffd" * 2) in texts(graph)
    assert graph.boxes[0].gradient == math.inf
    graph.save(tmp_path / "graph.svg")
    assert (tmp_path / "graph.svg").read_text("utf-8") == graph._repr_svg_()
    assert len(mt.graph(x, {"long" * 10_000: x}).svg()) < 2000


def test_bad_arguments(tmp_path):
    x = leaf([1.0])
    with pytest.raises(mt.AutogradError, match="does not require grad"):
        mt.graph(mt.ones(1))
    with pytest.raises(TypeError, match="expected a tensor"):
        mt.graph(nn.ReLU())
    with pytest.raises(TypeError, match="names must be"):
        mt.graph(x, [x])
    with pytest.raises(ValueError, match="max_boxes"):
        mt.graph(x, max_boxes=1)
    with pytest.raises(ValueError, match=r"must end in \.svg"):
        mt.graph(x).save(tmp_path / "graph.png")
