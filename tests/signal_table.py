"""The rows of the op table for distances, samples and spectrograms. Importing this adds them."""

import numpy as np
from array_table import first, unfold
from op_rows import case, given, row
from op_table import REAL_FUNCTION
from scipy import integrate
from support import COMPLEX

# Pairs of rows, and samples of functions


def cdist(a, b, p=2.0, compute_mode=None):
    return np.linalg.norm(a[..., :, None, :] - b[..., None, :, :], p, -1)


row(
    "cdist",
    [
        *(case((2, 2, 2), (3, 2), p=p) for p in (2, 0, 1, 2.5, np.inf)),
        case((2, 3), (2, 2, 3), compute_mode="use_mm_for_euclid_dist"),
        case((0, 2), (3, 2)),
        case((2, 0), (3, 0)),
        case((2, 26, 5), (9, 5)),
    ],
    cdist,
    ulps=16,
    **REAL_FUNCTION,
)
OBSERVED = [case((5,)), case((2, 9)), case((4, 100))]
row(
    "cov",
    [
        *OBSERVED,
        case(
            (2, 3),
            call=lambda f, x: f(
                x, correction=2, fweights=given(x, [3, 0, 2]), aweights=given(x, [0.5, 1, 2])
            ),
        ),
    ],
    lambda x, correction=1, **k: np.cov(x, ddof=correction, **k),
    result="float",
    scale=9,
    ulps=16,
)
row("corrcoef", OBSERVED, result="float", scale=1, ulps=16)


def renorm(x, p, axis, maxnorm):
    others = tuple(other for other in range(x.ndim) if other != axis)
    return x * np.minimum(maxnorm / np.linalg.vector_norm(x, axis=others, keepdims=True, ord=p), 1)


row(
    "renorm",
    [case((4, 2), p=2, axis=0, maxnorm=2.5), case((2, 3, 2), p=1, axis=1, maxnorm=6.5)],
    renorm,
    result="float",
)
SAMPLES = [case((5,)), case((3, 2), axis=0, dx=0.5), case((2, 3), (3,)), case((2, 3), (2, 3))]
row("trapezoid", SAMPLES, result="float", scale=30)
row("cumulative_trapezoid", SAMPLES, integrate.cumulative_trapezoid, result="float", scale=30)
row(
    "gradient",
    [
        case((2, 3)),
        case((4,), spacing=0.5, edge_order=2),
        case((4,), call=lambda f, x: f(x, spacing=[given(x, [0, 0.5, 2, 3])], edge_order=2)),
    ],
    lambda x, spacing=1.0, **k: np.gradient(x, *np.array(spacing, ndmin=1), **k),
    result="float",
    scale=30,
)

# Spectrograms, against the sums that define them

TAPER = np.float32([0.25, 1, 0.5])


def framing(n_fft, window):
    window = np.ones(n_fft) if window is None else window
    before, turns = (n_fft - len(window)) // 2, np.outer(range(n_fft), range(n_fft)) / n_fft
    return np.pad(window, (before, n_fft - len(window) - before)), np.exp(-2j * np.pi * turns)


def stft(x, n_fft, hop, win_length=None, window=None, center=True, pad_mode="reflect", **options):
    window, waves = framing(n_fft, window)
    mode = {"replicate": "edge", "circular": "wrap"}.get(pad_mode, pad_mode)
    x = np.pad(x, [(0, 0)] * (x.ndim - 1) + [(n_fft // 2 * center,) * 2], mode)
    spectra = waves @ (unfold(x, x.ndim - 1, n_fft, hop) * window).mT
    spectra = spectra / n_fft**0.5 if options.get("normalized") else spectra
    return spectra if x.dtype.kind == "c" else spectra[..., : n_fft // 2 + 1, :]


def istft(x, n_fft, hop, win_length=None, window=None, center=True, return_complex=False):
    window, waves = framing(n_fft, window)
    frames = np.linalg.solve(waves, x) if return_complex else np.fft.irfft(x, n_fft, -2)
    length = n_fft + hop * (x.shape[-1] - 1)
    total, cover = np.zeros((*x.shape[:-2], length), frames.dtype), np.zeros(length)
    for t in range(x.shape[-1]):
        total[..., t * hop :][..., :n_fft] += frames[..., t] * window
        cover[t * hop :][:n_fft] += window**2
    kept = slice(n_fft // 2 * center, length - n_fft // 2 * center)
    return total[..., kept] / cover[kept]


row(
    "stft",
    [
        *first([case((9,), pad_mode=mode) for mode in ("constant", "replicate", "circular")], 4, 3),
        case((2, 7), call=lambda f, x: f(x, 5, 2, 3, given(x, TAPER), normalized=True)),
        *first([case((0, 9)), case((2, 70), center=False)], 8, 2),
    ],
    stft,
    result="complex",
    ulps=16,
    scale=20,
)
row(
    "istft",
    [
        case((3, 3), call=lambda f, x: f(x, 4, 2)),
        case((2, 3, 3), call=lambda f, x: f(x, 5, 2, 3, given(x, TAPER))),
        case((4, 2), call=lambda f, x: abs(f(x, 4, 3, center=False, return_complex=True))),
        case((2, 9, 20), call=lambda f, x: f(x, 16, 4)),
    ],
    istft,
    dtypes=COMPLEX,
    result="real",
    ulps=16,
    scale=10,
)
