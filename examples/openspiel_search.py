"""OpenSpiel's MCTS at Penk!, and its IS-MCTS and outcome-sampling MCCFR at Super Hack Override."""

import numpy as np
import pyspiel
from open_spiel.python.algorithms import ismcts, mcts, outcome_sampling_mccfr

import gamenight.envs.adapters.openspiel  # noqa: F401, which registers the games

np.random.seed(0)  # MCCFR draws from the global generator
rng = np.random.RandomState(0)
rollouts = mcts.RandomRolloutEvaluator(n_rollouts=1, random_state=rng)


def against_random(game, bot):
    state = game.new_initial_state()
    while not state.is_terminal():
        if state.is_chance_node():
            outcomes, probs = zip(*state.chance_outcomes(), strict=True)
            state.apply_action(rng.choice(outcomes, p=probs))
        else:
            state.apply_action(
                bot.step(state) if state.current_player() == 0 else rng.choice(state.legal_actions())
            )
    return state.returns()


penk = pyspiel.load_game("gamenight_penk")
bot = mcts.MCTSBot(penk, uct_c=2, max_simulations=5, evaluator=rollouts, random_state=rng)
print("MCTS against random at Penk!:", against_random(penk, bot))

# MCTS would search the true state, and so see the other hand. IS-MCTS deals it afresh for each simulation.
hackers = pyspiel.load_game("gamenight_super_hack_override(max_turns=20)")
bot = ismcts.ISMCTSBot(hackers, rollouts, uct_c=2, max_simulations=20, random_state=rng)
bot.set_resampler(
    lambda state, player: state.resample_from_infostate(player, rng.uniform)
)  # for a seeded run
print("IS-MCTS against random at Super Hack Override:", against_random(hackers, bot))

solver = outcome_sampling_mccfr.OutcomeSamplingSolver(hackers)
for _ in range(10):
    solver.iteration()
print("MCCFR has met", len(solver._infostates), "information states")
