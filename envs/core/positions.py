"""Many games' positions, as kernels take them."""

from typing import NamedTuple

from gamenight.envs.support.arrays import Ints, Records


class Positions(NamedTuple):
    """Position i is `records[i]`, and its options are in `setups[setup_of[i]]`."""

    records: Records
    setups: Records
    setup_of: Ints

    @property
    def players(self) -> Ints:
        """The player count of each."""
        counts: Ints = self.setups["players"].astype(int)[self.setup_of]
        return counts

    def take(self, rows: Ints) -> "Positions":
        """A copy of those rows."""
        return Positions(self.records.take(rows), self.setups, self.setup_of[rows])
