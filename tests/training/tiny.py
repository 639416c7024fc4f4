"""A config whose iterations of 128 steps take a few milliseconds."""

TINY = {"num_envs": 16, "horizon": 8, "minibatch": 64, "check_games": 0, "report_games": 0}
TINY_TOML = "".join(f"{key} = {value}\n" for key, value in TINY.items())


def planned(game, config, **flags):
    """The plan of a new run."""
    from gamenight.training.config.merge import request_for
    from gamenight.training.run.launch import prepare

    return prepare(request_for(game, config, flags)).plan
