"""The modules that need no file of their own, with the module whose `__all__` each one has."""


def _below(package: str, source: str, names: str) -> dict[str, str]:
    """PyTorch spreads over many modules what one of ours holds."""
    return {f"{package}.{name}": source for name in names.split()}


_LAYERS = """
    activation batchnorm container conv distance dropout flatten fold instancenorm lazy linear loss
    module normalization padding pixelshuffle pooling rnn sparse transformer upsampling utils
"""
_OPTIMIZERS = (
    "adadelta adagrad adam adamax adamw asgd lbfgs nadam optimizer radam rmsprop rprop sgd"
)
_DISTRIBUTIONS = """
    bernoulli beta categorical dirichlet distribution exponential gamma independent kl laplace
    log_normal multivariate_normal normal one_hot_categorical poisson studentT
    mixture_same_family multinomial transformed_distribution uniform
"""
_DATASETS = "cifar folder mnist vision"
_DATA = "_utils _utils.collate dataloader dataset distributed sampler"

ALIASES: dict[str, str] = {
    **_below("torch.nn.modules", "minitensor.torch.nn.modules", _LAYERS),
    **_below("torch.nn.parallel", "minitensor.torch.nn.parallel", "distributed"),
    **_below("torch.optim", "minitensor.torch.optim", _OPTIMIZERS),
    **_below("torch.distributions", "minitensor.torch.distributions", _DISTRIBUTIONS),
    **_below("torch.utils.data", "minitensor.torch.utils.data", _DATA),
    **_below("torch.autograd", "minitensor.torch.autograd", "function grad_mode variable"),
    **_below("torch.amp", "minitensor.torch.amp", "autocast_mode grad_scaler"),
    **_below("torchvision.datasets", "minitensor.torch.torchvision.datasets", _DATASETS),
    "torch.autograd.profiler": "minitensor.torch.profiler",
    "torch.distributions.constraints": "minitensor.distributions.constraints",
    "torch.distributions.transforms": "minitensor.distributions.transforms",
    "torch.distributions.utils": "minitensor.distributions.utils",
    "torch.nn.parameter": "minitensor.torch.nn.modules",
    "torch.nn.utils.clip_grad": "minitensor.torch.nn.utils",
    "torch.nn.utils.parametrize": "minitensor.nn.utils.parametrize",
    "torch.nn.utils.rnn": "minitensor.nn.utils.rnn",
    "torch.nn.utils.spectral_norm": "minitensor.torch.nn.utils",
    "torch.nn.utils.stateless": "minitensor.torch.func",
    "torch.nn.utils.weight_norm": "minitensor.torch.nn.utils",
    "torch.optim.swa_utils": "minitensor.optim.swa_utils",
    "torch.utils.tensorboard.writer": "minitensor.torch.utils.tensorboard",
    "torch.utils.model_zoo": "minitensor.torch.hub",
    "torch.xpu": "minitensor.torch.mps",
    "torchvision.transforms": "minitensor.vision.transforms",
    "torchvision.transforms.functional": "minitensor.vision.transforms.functional",
    "torchvision.transforms.transforms": "minitensor.vision.transforms",
    "torchvision.transforms.v2": "minitensor.torch.torchvision._v2",
    "torchvision.utils": "minitensor.vision.utils",
}
