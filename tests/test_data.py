"""Datasets, samplers, collation and the loader."""

import collections
import itertools
import types

import numpy as np
import pytest

import minitensor as mt
from minitensor import data
from minitensor.data import DataLoader, Subset, TensorDataset, default_collate

X, Y = np.arange(30, dtype=np.float32).reshape(10, 3), np.arange(10)
Pair = collections.namedtuple("Pair", "left right")


def rows():
    return TensorDataset(mt.tensor(X), mt.tensor(Y))


def labels(loader):
    return [y.tolist() for _, y in loader]


def seeded(seed):
    return mt.Generator().manual_seed(seed)


class Stream(data.IterableDataset):
    def __iter__(self):
        return iter(range(5))


@pytest.mark.parametrize("make", [rows, lambda: list(zip(X, Y.tolist(), strict=True))])
@pytest.mark.parametrize(
    ("size", "drop_last", "starts"), [(4, False, [0, 4, 8]), (4, True, [0, 4]), (11, True, [])]
)
def test_batches_are_slices(make, size, drop_last, starts):
    loader = DataLoader(make(), size, drop_last=drop_last)
    assert (len(loader), loader.batch_size, loader.drop_last) == (len(starts), size, drop_last)
    for (x, y), start in zip(loader, starts, strict=True):
        np.testing.assert_array_equal(x.numpy(), X[start : start + size], strict=True)
        np.testing.assert_array_equal(y.numpy(), Y[start : start + size], strict=True)


def test_shuffling_is_seeded_and_differs_between_passes():
    loader = DataLoader(rows(), 10, shuffle=True)
    first, second = labels(loader), labels(loader)
    assert first != second
    assert sorted(first[0]) == sorted(second[0]) == list(range(10))
    mt.manual_seed(0)
    assert labels(loader) == first

    state = mt.get_rng_state().tolist()
    one, other = (labels(DataLoader(rows(), 10, True, generator=seeded(5))) for _ in range(2))
    assert one == other
    assert mt.get_rng_state().tolist() == state


def test_tensors_in_memory_take_one_gather_each():
    nested = Subset(Subset(rows(), mt.tensor([9, 7, 5, 3, 1])), [4, 0, -2, 0])
    assert labels(DataLoader(nested, 3)) == [[1, 9, 3], [9]]
    for dataset, gathers in (nested, 2), (mt.tensor(X), 1):
        batches = iter(DataLoader(dataset, 4))
        ops = [step.op for step in mt.explain(next, batches).steps]
        assert (ops.count("gather"), ops.count("stack")) == (gathers, 0)


def test_a_subclass_that_changes_samples_is_asked_for_each():
    class Centred(TensorDataset):
        def __getitem__(self, index):
            x, y = super().__getitem__(index)
            return x - x.mean(), y

    class Shifted(Subset):
        def __getitem__(self, index):
            x, y = super().__getitem__(index)
            return x, y + index

    ((x, _),) = DataLoader(Subset(Centred(X, Y), [0, 5]), 2)
    assert x.tolist() == [[-1, 0, 1]] * 2
    assert labels(DataLoader(Shifted(rows(), [5, 5]), 2)) == [[5, 6]]


@pytest.mark.parametrize("size", [1, 10])
@pytest.mark.parametrize("collate_fn", [None, lambda samples: default_collate(samples)])
def test_a_write_to_a_batch_leaves_the_dataset_alone(size, collate_fn):
    dataset = rows()
    for x, _ in DataLoader(dataset, size, collate_fn=collate_fn):
        x.zero_()
    assert dataset.tensors[0].tolist() == X.tolist()


def test_samplers_and_collate_functions_of_ones_own():
    assert labels(DataLoader(rows(), 2, sampler=[3, 3, -1])) == [[3, 3], [9]]
    assert labels(DataLoader(rows(), batch_sampler=mt.arange(5).split(3))) == [[0, 1, 2], [3, 4]]
    assert list(DataLoader(rows(), 6, collate_fn=len)) == [6, 4]
    assert list(DataLoader(["a", "b"], None)) == ["a", "b"]
    assert list(DataLoader(["a", "b"], None, collate_fn=str.upper)) == ["A", "B"]
    endless = DataLoader(rows(), 2, sampler=itertools.cycle([1, 2, 3]))
    assert labels(itertools.islice(endless, 2)) == [[1, 2], [3, 1]]


def test_streams_and_chains_of_them():
    assert [batch.tolist() for batch in DataLoader(Stream(), 2)] == [[0, 1], [2, 3], [4]]
    assert Stream()
    with pytest.raises(TypeError, match="Stream does not define __len__"):
        len(DataLoader(Stream()))

    class Counted(Stream):
        def __len__(self):
            return 5

    chain = data.ChainDataset(Counted() for _ in range(2)) + Counted()
    assert list(chain) == list(chain) == [*range(5)] * 3
    assert len(DataLoader(chain, 4)) == 4


def test_stacking():
    assert list(data.StackDataset("ab", [1, 2])) == [("a", 1), ("b", 2)]
    (batch,) = DataLoader(data.StackDataset(text="ab", label=[1, 2]), 2)
    assert (batch["text"], batch["label"].tolist()) == (["a", "b"], [1, 2])


def test_concatenation():
    joined = data.ConcatDataset([[], [0, 1], [], [2]]) + range(3, 5)
    assert list(joined) == [0, 1, 2, 3, 4]
    assert (joined[-5], joined[mt.tensor(2)]) == (0, 2)
    with pytest.raises(IndexError, match="-6 is out of range for 5"):
        joined[-6]


@pytest.mark.parametrize(
    ("total", "lengths", "counts"),
    [(10, [7, 0, 3], [7, 0, 3]), (11, [0.3, 0.3, 0.4], [4, 3, 4]), (1, [1, 0], [1, 0])],
)
def test_random_split_shares_out_every_sample(total, lengths, counts):
    parts, again = (data.random_split(range(total), lengths, seeded(1)) for _ in range(2))
    assert [len(part) for part in parts] == counts
    assert sorted(itertools.chain(*parts)) == list(range(total))
    assert [part.indices for part in parts] == [part.indices for part in again]


def test_random_samplers():
    drawn = list(data.RandomSampler(range(4), num_samples=10))
    assert (len(drawn), sorted(drawn[:4]), sorted(drawn[4:8])) == (10, [0, 1, 2, 3], [0, 1, 2, 3])
    drawn = list(data.RandomSampler(range(4), replacement=True, num_samples=5000))
    np.testing.assert_allclose(np.bincount(drawn), 1250, atol=125)
    assert sorted(data.SubsetRandomSampler(np.array([8, 2, 5]))) == [2, 5, 8]
    drawn = list(data.WeightedRandomSampler([1, 0, 3], 800))
    np.testing.assert_allclose(np.bincount(drawn), [200, 0, 600], rtol=0.2)
    assert sorted(data.WeightedRandomSampler([1, 0, 3], 2, replacement=False)) == [0, 2]


def test_collation_keeps_the_form_of_a_sample():
    batch = default_collate(
        [{"pair": Pair(i, [0.5, np.float64(i)]), "name": str(i), "flag": i > 0} for i in range(2)]
    )
    assert batch["name"] == ["0", "1"]
    assert (batch["pair"].left.tolist(), batch["flag"].tolist()) == ([0, 1], [False, True])
    assert [x.dtype for x in batch["pair"].right] == [mt.float32, mt.float64]
    assert default_collate([1, 2.5]).tolist() == [1, 2.5]


class Record(collections.abc.MutableMapping):
    """It has a store of its own, and its constructor takes something else."""

    def __init__(self, source, **fields):
        self.source, self.fields = source, fields

    def __getitem__(self, key):
        return self.fields[key]

    def __setitem__(self, key, value):
        self.fields[key] = value

    def __delitem__(self, key):
        del self.fields[key]

    def __iter__(self):
        return iter(self.fields)

    def __len__(self):
        return len(self.fields)


@pytest.mark.parametrize(
    "make",
    [
        collections.OrderedDict,
        collections.UserDict,
        collections.ChainMap,
        types.MappingProxyType,
        lambda fields: collections.defaultdict(list, fields),
        lambda fields: Record("disk", **fields),
    ],
)
def test_collation_keeps_the_kind_of_mapping_and_leaves_the_samples_alone(make):
    samples = [make({"x": 1}), make({"x": 2})]
    batch = default_collate(samples)
    assert (type(batch), batch["x"].tolist()) == (type(samples[0]), [1, 2])
    assert [type(sample["x"]) for sample in samples] == [int, int]
    for name in ("default_factory", "source"):
        assert getattr(batch, name, None) == getattr(samples[0], name, None)


def test_a_mapping_that_cannot_hold_a_batch_becomes_a_dict():
    class Whole(collections.UserDict):
        def __setitem__(self, key, value):
            self.data[key] = int(value)

    for count in (1, 2):  # one value would be converted, and two refused
        batch = default_collate([Whole(x=1)] * count)
        assert (type(batch), batch["x"].tolist()) == (dict, [1] * count)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: TensorDataset(X, Y[:9]), mt.ShapeError, r"\(10, 3\), \(9,\)"),
        (lambda: TensorDataset(mt.tensor(1)), mt.ShapeError, "first axis"),
        (lambda: TensorDataset(), mt.ShapeError, "first axis"),
        (lambda: Subset(rows(), mt.tensor(Y) > 4), mt.DTypeError, "got a mask"),
        (lambda: Subset(rows(), [1.0]), TypeError, "expected an integer"),
        (lambda: Subset(Stream(), [1]), TypeError, "no indices"),
        (lambda: data.random_split(rows(), [5, 4]), ValueError, "dataset's 10"),
        (lambda: data.random_split(rows(), [11, -1]), ValueError, "at least 0"),
        (lambda: data.random_split(rows(), [1.5, -0.5]), ValueError, "fractions"),
        (lambda: DataLoader(rows(), 0), ValueError, "batch_size must be at least 1"),
        (lambda: DataLoader(rows(), num_workers=-1), ValueError, "num_workers"),
        (lambda: DataLoader([], num_workers=1, prefetch_factor=0), ValueError, "prefetch_factor"),
        (lambda: Stream() + rows(), TypeError, "ConcatDataset"),
        (lambda: data.StackDataset([1], [1, 2]), ValueError, r"one length, got \[1, 2\]"),
        (lambda: data.StackDataset([1], y=[1]), ValueError, "all by name"),
        (lambda: DataLoader([], shuffle=True), ValueError, "empty"),
        (lambda: DataLoader(iter([])), TypeError, "IterableDataset"),
        (lambda: DataLoader(Stream(), shuffle=True), ValueError, "cannot be shuffled"),
        (lambda: DataLoader(rows(), shuffle=True, sampler=[0]), ValueError, "only one"),
        (lambda: DataLoader(rows(), 2, batch_sampler=[[0]]), ValueError, "batch_sampler"),
        (lambda: setattr(DataLoader(rows()), "batch_size", 2), AttributeError, "batch_size"),
        (lambda: list(DataLoader(rows(), sampler=[10])), IndexError, "10"),
        (lambda: default_collate([(X, 1), (X[1:], 1)]), mt.ShapeError, r"sample\[0\].*\(9, 3\)"),
        (lambda: default_collate([[1], [1, 2]]), mt.ShapeError, "length 1.*length 2"),
        (lambda: default_collate([{"a": 1}, {"a": 1, "b": 2}]), mt.ShapeError, "keys"),
        (lambda: default_collate([{"a": None}]), TypeError, r"sample\['a'\] is a NoneType"),
    ],
)
def test_mistakes(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_subset_takes_a_list_of_indices_as_its_dataset_does():
    subset = mt.data.Subset(mt.data.TensorDataset(mt.arange(10) * 2), [7, 3, 5])
    loader = mt.data.DataLoader(subset, None, sampler=mt.data.BatchSampler(range(3), 2, False))
    assert [x.tolist() for (x,) in loader] == [[14, 6], [10]]


def test_a_loader_shows_its_collate_fn():
    assert mt.data.DataLoader([1]).collate_fn is mt.data.default_collate
    assert mt.data.DataLoader([1], collate_fn=sum).collate_fn is sum
