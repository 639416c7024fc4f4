import pytest

from gamenight.envs import GamenightError, load_game
from gamenight.training.config.reading import read_config
from tests.training.tiny import planned

CLEAN = 'game = "pick_a_pen"\nsteps = 500\n\n[options]\nlevel = 2\nbonus = true\n'
EXPECTED = {"game": "pick_a_pen", "steps": 500, "options": {"level": 2, "bonus": True}}


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "mine.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "mine.toml"

    return save


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("steps", "Steps").replace("options", "OPTIONS").replace("level", "Level"),
        CLEAN.replace("500", "5e2"),
        "# tried:\N{LINE SEPARATOR}learning_rate = 0.9\n" + CLEAN,
    ],
)
def test_a_file_reads_alike_however_it_was_saved(saved, content):
    assert read_config(saved(content)) == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "learning_rat = 0.1",
            r"mine.toml: unknown key 'learning_rat' \(did you mean learning_rate\?\); choose from",
        ),
        ("gae_lambda = 1.5", "gae_lambda must be a number from 0 to 1, not 1.5"),
        ("minutes = nan", "minutes must be a number above 0"),
        ("epochs = true", "epochs must be a whole number"),
        ("minutes = 1\nsteps = 5", "give minutes or steps, not both"),
        ("seed = 1\nSeed = 2", "seed is given twice"),
        ("options = 3", "options must be a table"),
        ("seed = ", r"not valid TOML: Invalid value"),
        ("\n# caf\xe9\n".encode("cp1252"), "mine.toml, line 2: this is not UTF-8"),
        ("a" + ".a" * 10_000 + " = 1", "a key has 16 dots or more"),
        ("x = {" + '"a b" . ' * 10_000 + "a = 1}", "a key has 16 dots or more"),
        ("seed = " + "1" * 5000, "not valid TOML"),
        ("seed = 0x" + "F" * 5000, "seed must be a whole number"),
        ("#" * 2**20 + "\n", "larger than the limit of 1 MiB"),
        ('game = "penk"', "the config is for penk, not pick_a_pen"),
        ("[options]\nlevel = 9", "level must be a whole number from 1 to 3"),
    ],
    ids=lambda text: str(text[:20]),
)
def test_a_fault_is_named(saved, content, message):
    with pytest.raises(GamenightError, match=message):
        planned("pick_a_pen", saved(content))


def test_flags_beat_the_file_and_a_budget_replaces_the_other_kind(saved):
    config = planned(load_game("pick_a_pen", level=3), saved(CLEAN), minutes=2).config
    assert (config.minutes, config.steps) == (2, None)
    assert config.options == {"level": 3, "rows": 5, "columns": 5, "bonus": True}


def test_an_option_given_by_a_flag_is_not_mixed_by_the_config():
    mixed = {"mixed_options": {"board_seed": [1, 2]}}
    assert planned("code_omega", mixed).config.mixed_options == mixed["mixed_options"]
    assert planned(load_game("code_omega", board_seed=3), mixed).config.mixed_options == {}
