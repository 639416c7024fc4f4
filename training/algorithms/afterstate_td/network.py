"""The value network in torch, and the sparse rows that it reads."""

from collections.abc import Callable
from functools import cache

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from gamenight.agents.networks.afterstate.inputs import inputs_of
from gamenight.agents.networks.afterstate.values import leads
from gamenight.envs import Game
from gamenight.envs.compiler.jit import kernel
from gamenight.envs.core.definition import Facts
from gamenight.envs.core.positions import Positions
from gamenight.envs.core.seats import seat_after
from gamenight.envs.support.arrays import Floats, Ints, Records
from gamenight.training.algorithms.torch_network import Linear, SumOfRows, TorchNetwork

_FIRST_SLOPE = 0.5


class ValueNetwork(TorchNetwork):
    """One table reads every seat's facts, so what it learns of one sheet serves for all.

    each seat's facts - table - side by side, from the mover - join - trunk - value, slope

    A seat's logit of winning is a term of its own, plus the slope times its final margin. So the network
    need not learn, for every stage, that a lead wins.

    A skip connection reads each seat's points to come from its own units, and adds their leads to the
    margins. So the join need not pass on what each sheet is worth, which it would blur.
    """

    def __init__(
        self,
        game: Game,
        encoder: str,
        score_unit: float,
        width: int,
        layers: int,
        generator: torch.Generator | None = None,
        has_slope: bool = True,
        has_skip: bool = False,
        facts_version: int | None = None,
    ) -> None:
        super().__init__()
        self._game = game
        self._reads = {"encoder": encoder, "facts_version": facts_version}
        inputs, seats = inputs_of(game, self._reads), max(game.player_counts)
        self._score_unit = score_unit
        self._table = inputs.name
        self._seats = seats
        # Small, so that a fact seldom seen adds little noise.
        table = 0.03 * torch.randn(inputs.facts.kinds, width, generator=generator)
        self.register_parameter(self._table, nn.Parameter(table))
        self.bias = nn.Parameter(torch.zeros(width))
        self.gains = nn.Parameter(torch.ones(inputs.facts.stages, width)) if inputs.facts.stages else None
        self.join = Linear(seats * width, width, generator)
        self.trunk = nn.ModuleList(Linear(width, width, generator) for _ in range(layers - 2))
        self.value = Linear(width, 2 * seats, generator)
        self.slope = Linear(width, 1, generator) if has_slope else None
        if self.slope:
            nn.init.zeros_(self.slope.weight)
            nn.init.constant_(self.slope.bias, _FIRST_SLOPE)
        self.skip = nn.Parameter(0.1 * torch.randn(width, generator=generator)) if has_skip else None
        if has_skip:
            nn.init.zeros_(self.value.weight)

    def forward(self, positions: Positions, movers: Ints) -> tuple[Tensor, Tensor]:
        """The log of each seat's win share, and its margin to come, counted from the seat that last moved."""
        reads, device = inputs_of(self._game, self._reads).facts, self.bias.device
        rows = len(movers) * self._seats
        facts, amounts = np.empty(rows * reads.slots, np.int32), np.empty(rows * reads.slots, np.float32)
        starts = np.zeros(rows + 1, np.int32)
        stages = np.zeros(rows, np.int64)
        _listing_kernel(reads)(*positions, movers, self._seats, facts, amounts, starts, stages)
        sparse = csr_array((amounts[: starts[-1]], facts[: starts[-1]], starts), (rows, reads.kinds))
        seated = torch.from_numpy(np.arange(self._seats) < positions.players[:, None]).to(device)

        sums = SumOfRows.of(self.get_parameter(self._table).cpu(), sparse).to(device) + self.bias
        units = sums.relu_()
        if self.gains is not None:
            units = units * self.gains.index_select(0, torch.from_numpy(stages).to(device))
        by_seat = (units * seated.view(-1, 1)).view(len(movers), self._seats, -1)
        units = self.join(by_seat.flatten(1)).relu_()
        for layer in self.trunk:
            units = units + layer(units).relu_()
        logits, margins = self.value(units).chunk(2, 1)
        if self.skip is not None:
            to_come, players = by_seat @ self.skip, seated.sum(1, keepdim=True)
            margins = margins + (players * to_come - to_come.sum(1, keepdim=True)) / (players - 1)
        if self.slope:
            now = torch.from_numpy(leads(self._game, positions, movers, self._score_unit)).to(device)
            logits = logits + self.slope(units) * (now + margins)
        return logits.masked_fill(~seated, -1e9).log_softmax(1) * seated, margins * seated


@cache
def _listing_kernel(reads: Facts) -> Callable[..., None]:
    describe, slots = reads.describe, reads.slots
    first_stage = reads.kinds - reads.stages

    @kernel
    def list_facts(
        positions: Records,
        setups: Records,
        setup_of: Ints,
        movers: Ints,
        seats: int,
        all_facts: Ints,
        all_amounts: Floats,
        starts: Ints,
        stages: Ints,
    ) -> None:
        """A compressed sparse row for each seat of each position; those of empty seats are empty."""
        facts, amounts, end = np.zeros((seats, slots), np.int32), np.ones((seats, slots), np.float32), 0
        for row in range(len(positions)):
            setup = setups[setup_of[row]]
            describe(positions[row], setup, facts, amounts)
            for place in range(seats):
                seat = seat_after(movers[row], place, setup.players)
                for slot in range(slots if place < setup.players else 0):
                    all_facts[end], all_amounts[end] = facts[seat, slot], amounts[seat, slot]
                    end += amounts[seat, slot] != 0
                starts[row * seats + place + 1] = end
                if place < setup.players:
                    stages[row * seats + place] = facts[seat, slots - 1] - first_stage

    return list_facts
