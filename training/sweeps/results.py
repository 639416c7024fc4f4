"""What a sweep found."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

FORMAT = 1
CANNOT_TELL = "these seeds cannot tell them apart"


@dataclass(frozen=True)
class CurvePoint:
    against: str
    steps: int
    training_seconds: float
    win_share: float
    ci95: tuple[float, float]


@dataclass(frozen=True)
class SweepRun:
    """One setting with one seed. `folder` lies within the sweep's. A run that failed has only its `error`."""

    setting: str
    seed: int
    folder: str
    error: str | None
    steps: int | None = None
    matches: tuple[dict[str, Any], ...] = ()  # the final ones
    curve: tuple[CurvePoint, ...] = ()


@dataclass(frozen=True)
class SweepShare:
    """A setting's mean final win share against an opponent. `ci95` is over `seeds`, and None for one."""

    setting: str
    against: str
    seeds: int
    games: int  # for each seed
    win_share: float
    ci95: tuple[float, float] | None
    fair_share: float
    met_in_training: bool


@dataclass(frozen=True)
class SweepDifference:
    """The `first` setting's mean win share less the `second`'s. `better` is None if the seeds cannot tell."""

    first: str
    second: str
    against: str
    difference: float
    ci95: tuple[float, float] | None
    p_value: float | None
    adjusted_p_value: float | None
    better: str | None

    @property
    def verdict(self) -> str:
        return CANNOT_TELL if self.better is None else f"{self.better} is better"


@dataclass(frozen=True)
class SweepResult:
    """`settings` has each one's values by its name, and `configs` all the keys of its runs but the seed."""

    game: str
    game_version: int
    seeds: tuple[int, ...]
    package_version: str
    settings: dict[str, dict[str, Any]]
    configs: dict[str, dict[str, Any]]
    runs: tuple[SweepRun, ...]
    shares: tuple[SweepShare, ...]
    differences: tuple[SweepDifference, ...]
    folder: Path = field(compare=False)

    @property
    def failures(self) -> list[SweepRun]:
        return [run for run in self.runs if run.error is not None]

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT} | {key: value for key, value in asdict(self).items() if key != "folder"}
