"""Train a hypernetwork on pairs of masks and samples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from sklearn.utils import gen_even_slices
from torch import Tensor

from hypertab.models.hypertab.encoding import whitening
from hypertab.models.hypertab.hyperparameters import BATCH_SAMPLES, Plan
from hypertab.models.hypertab.network import Hypernetwork, Parameter, gather
from hypertab.models.hypertab.targets import Targets

# A CPU step takes about a millisecond below this many gathered values, which is what launching a step's
# kernels on a GPU is expected to cost. It is an estimate: no GPU has been timed.
_GPU_VALUES_PER_STEP = 2_000_000


class Examples(NamedTuple):
    """Training samples, in random order, along the last axis."""

    encoded: np.ndarray  # (rows, samples)
    outcome: np.ndarray  # (classes, samples) one-hot, or (1, samples) standardised
    weight: np.ndarray  # (teams, samples)


def choose_device(device: str, plan: Plan, samples: int) -> torch.device:
    if device != "auto":
        return torch.device(device)
    rows = sum(family.size for family in plan.families) * (plan.ramps + 1)
    large = rows * plan.masks_per_step * min(samples, BATCH_SAMPLES) > _GPU_VALUES_PER_STEP
    return torch.device("cuda" if large and torch.cuda.is_available() else "cpu")


def loss(predicted: Tensor, outcome: Tensor, weight: Tensor) -> Tensor:
    """Each target answers for itself. `predicted` is (targets, outputs, samples)."""
    each = (predicted - outcome).square() if len(outcome) == 1 else predicted.log_softmax(1) * -outcome
    return (each * weight[:, None]).mean()


@torch.enable_grad()
def train(
    network: Hypernetwork,
    masks: Sequence[np.ndarray],
    examples: Examples,
    plan: Plan,
    rng: np.random.Generator,
    device: torch.device,
) -> list[Targets]:
    """Return each family's trained targets. Mask i of a family belongs to team i % teams."""
    encoded, outcome, weight = (torch.as_tensor(part, device=device) for part in examples)
    rows = [torch.as_tensor(family, device=device) for family in masks]
    whitenings = {
        number: torch.as_tensor(whitening(examples.encoded, masks[number]), device=device)
        for number, family in enumerate(plan.families)
        if family.whitened
    }
    samples = encoded.shape[1]
    batches = list(gen_even_slices(samples, -(-samples // BATCH_SAMPLES)))
    noise = torch.Generator(device).manual_seed(int(rng.integers(2**31)))
    activation = getattr(torch, plan.activation)
    optimiser = _Adam(network.parameters)
    # Weights alone do little for a rare class once the training samples are all classified correctly.
    handicap = plan.margin * outcome.mean(1, keepdim=True).log() if len(outcome) > 1 else 0
    turns = [_turns(len(family), plan, device) for family in masks]

    for step, picks in enumerate(zip(*turns, strict=True)):
        if step % len(batches) == 0:
            rng.shuffle(batches)
        batch = batches[step % len(batches)]
        first, bias, second, offset = network.generate(picks)
        seen = [gather(encoded[:, batch], each[pick]) for each, pick in zip(rows, picks, strict=True)]
        for family, matrices in whitenings.items():
            seen[family] = matrices[picks[family]].bmm(seen[family])
        hidden = torch.cat([layer.bmm(inputs) for layer, inputs in zip(first, seen, strict=True)]) + bias
        if plan.noise:
            # Noise on the inputs reaches a unit scaled by the length of its weights: far fewer draws.
            lengths = torch.cat([layer.norm(dim=2, keepdim=True) for layer in first])
            draws = hidden.new_empty(hidden.shape[1:]).normal_(0, plan.noise, generator=noise)
            hidden = hidden.addcmul(lengths, draws)
        predicted = (offset + handicap).baddbmm(second, activation(hidden))
        objective = loss(predicted, outcome[:, batch], weight[torch.cat(picks) % plan.teams, batch])
        optimiser.step(objective, plan.learning_rate * (1 - step / plan.steps))

    first, *rest = network.generate([torch.arange(len(family), device=device) for family in masks])
    for family, matrices in whitenings.items():
        first[family] = first[family].bmm(matrices)
    families = zip(first, *(part.split([len(family) for family in masks]) for part in rest), strict=True)
    return [
        Targets(plan.activation, family, *(part.detach().cpu().numpy().astype(float) for part in layers))
        for family, layers in zip(masks, families, strict=True)
    ]


def _turns(count: int, plan: Plan, device: torch.device) -> Tensor:
    """The masks that each step trains, all in turn: (steps, masks a step)."""
    per_step = min(plan.masks_per_step, count)
    return torch.arange(plan.steps * per_step, device=device).view(plan.steps, per_step) % count


class _Adam:
    """Adam with little momentum, for short runs. torch.optim's first use alone takes a second."""

    MOMENTUM, MEMORY = 0.6, 0.99

    def __init__(self, parameters: list[Parameter]) -> None:
        self.parameters, self.steps = parameters, 0
        self.means = [torch.zeros_like(each.value) for each in parameters]
        self.squares = [torch.zeros_like(each.value) for each in parameters]

    def step(self, objective: Tensor, rate: float) -> None:
        gradients = torch.autograd.grad(objective, [each.value for each in self.parameters])
        self.steps += 1
        rate *= (1 - self.MEMORY**self.steps) ** 0.5 / (1 - self.MOMENTUM**self.steps)
        for each, gradient, mean, square in zip(
            self.parameters, gradients, self.means, self.squares, strict=True
        ):
            mean.lerp_(gradient, 1 - self.MOMENTUM)
            square.lerp_(gradient * gradient, 1 - self.MEMORY)
            each.value.data.addcdiv_(mean, square.sqrt().add_(1e-10), value=-rate * each.rate_factor)
