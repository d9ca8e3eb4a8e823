"""The optimiser and its schedule.

`torch.optim.Muon` is no substitute: it refuses convolution kernels, and computes in bfloat16,
which many CPUs can only emulate.
"""

import torch
from torch import Tensor, nn

_MOMENTUM = 0.92
_WARM_UP_STEPS = 60
_NEWTON_SCHULZ_STEPS = 4
_LINEAR, _CUBIC, _QUINTIC = 3.4445, -4.775, 2.0315  # the coefficients of each such step


class Muon:
    """Orthogonalised momentum for the hidden layers' weights, and Adam for the other parameters."""

    def __init__(self, network: nn.Module, weight_decay: float) -> None:
        self.network = network
        self.weight_decay = weight_decay
        self.matrices: list[Tensor] = []
        others: list[Tensor] = []
        for name, parameter in network.named_parameters():
            is_hidden_matrix = parameter.ndim > 1 and not name.startswith("head")
            (self.matrices if is_hidden_matrix else others).append(parameter)
        self.momenta = [torch.zeros(len(matrix), matrix[0].numel()) for matrix in self.matrices]
        self.adam = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0, foreach=True)

    def descend(self, loss: Tensor, rate: float) -> None:
        """Take one step down the loss."""
        loss.backward()
        with torch.no_grad():
            nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
            for matrix, momentum in zip(self.matrices, self.momenta, strict=True):
                self._update(matrix, momentum, rate)
        self.adam.param_groups[0]["lr"] = rate
        self.adam.step()
        self.network.zero_grad()

    def _update(self, matrix: Tensor, momentum: Tensor, rate: float) -> None:
        gradient = matrix.grad.reshape(len(matrix), -1)
        momentum.mul_(_MOMENTUM).add_(gradient)
        direction = _orthogonalise(gradient.add(momentum, alpha=_MOMENTUM)).reshape(matrix.shape)
        # As large as a typical step of Adam, so that one rate serves both.
        size = rate * 0.2 * max(gradient.shape) ** 0.5
        matrix.mul_(1 - rate * self.weight_decay).add_(direction, alpha=-size)


def rate_share(step: int, steps: int, cooling_share: float) -> float:
    """Of the peak learning rate: it rises, holds, and falls during the last `cooling_share`."""
    return min((step + 1) / _WARM_UP_STEPS, 1, 0.02 + (1 - step / steps) / cooling_share)


def _orthogonalise(matrix: Tensor) -> Tensor:
    """Push all singular values towards 1, by the Newton-Schulz iteration."""
    is_tall = matrix.shape[0] > matrix.shape[1]
    wide = (matrix.T if is_tall else matrix) / (matrix.norm() + 1e-9)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = wide @ wide.T
        polynomial = torch.addmm(gram, gram, gram, beta=_CUBIC, alpha=_QUINTIC)
        wide = torch.addmm(wide, polynomial, wide, beta=_LINEAR)
    return wide.T if is_tall else wide
