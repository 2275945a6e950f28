# Made from the source by tools/make_stubs.py.
"""Clipping gradients, flattening parameters, weights that are worked out, and ragged batches."""

from minitensor.nn.utils import parametrizations, parametrize, rnn
from minitensor.nn.utils.clipping import clip_grad_norm_, clip_grad_value_
from minitensor.nn.utils.flattening import parameters_to_vector, vector_to_parameters
from minitensor.nn.utils.weight_norms import (
    remove_spectral_norm,
    remove_weight_norm,
    spectral_norm,
    weight_norm,
)

__all__ = [
    "clip_grad_norm_",
    "clip_grad_value_",
    "parameters_to_vector",
    "parametrizations",
    "parametrize",
    "remove_spectral_norm",
    "remove_weight_norm",
    "rnn",
    "spectral_norm",
    "vector_to_parameters",
    "weight_norm",
]
