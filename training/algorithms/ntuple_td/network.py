"""The n-tuple network in torch."""

import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from gamenight.agents.networks.ntuple import GAIN, LINEAR, SHIFT, WIDTH
from gamenight.envs.support.arrays import Ints
from gamenight.training.algorithms.torch_network import SumOfRows, TorchNetwork


class NTupleNetwork(TorchNetwork):
    """Each pattern adds a row of the table. The board's stage then shifts and weighs the units."""

    level: Tensor  # what a stage's boards still gain, on top of what their patterns say
    variance: Tensor  # of the change in the estimate over one turn

    def __init__(self, kinds: int, stages: int, generator: torch.Generator | None = None) -> None:
        super().__init__()
        self.table = nn.Parameter(0.02 * torch.randn(kinds, WIDTH, generator=generator))
        self.shared = nn.Parameter(
            torch.stack([0.1 * torch.randn(WIDTH, generator=generator), torch.zeros(WIDTH)])
        )
        self.by_stage = nn.Parameter(torch.zeros(stages, 2, WIDTH))
        self.register_buffer("level", torch.zeros(stages))
        self.register_buffer("variance", torch.zeros(stages))

    def forward(self, patterns: csr_array, stages: Ints) -> Tensor:
        """The points still to come, in units of `score_unit`."""
        index = torch.from_numpy(stages)
        staged = (self.by_stage + self.shared).index_select(0, index)
        sums = SumOfRows.of(self.table, patterns) + staged[:, SHIFT]
        units = torch.cat([sums[:, :LINEAR], sums[:, LINEAR:].relu()], 1)
        return (units * staged[:, GAIN]).sum(1) + self.level[index]
