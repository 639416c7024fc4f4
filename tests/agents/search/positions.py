"""Positions to search from, and their true values by brute force."""

from gamenight.envs import BatchEnv, load_game


def after_random_play(game, count, decisions):
    batch = BatchEnv(game, count, seed=0, encoder=None)
    batch.reset()
    for _ in range(decisions):
        batch.step(batch.sample_actions())
    return [batch.state(index) for index in range(count)]


def midgames(game, count):
    return after_random_play(game, count, 7)


def endgames():
    """Pick a Pen with three turns left and their pens on the table, so that no chance remains."""
    return after_random_play(load_game("pick_a_pen", rows=3, columns=3), 30, 15)


def margins(state):
    """The mover's final lead after each action, if both seats then play their best."""
    seat, outcomes = state.player, {}
    for action in state.legal_actions():
        after = state.clone()
        after.apply(action)
        scores = after.scores()
        outcomes[action] = (
            scores[seat] - scores[1 - seat] if after.is_terminal else -max(margins(after).values())
        )
    return outcomes
