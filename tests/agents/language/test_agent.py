import numpy as np
import pytest

from gamenight.agents import LanguageAgent
from gamenight.agents.language.replies import UnreadableError, read_move
from gamenight.envs import GamenightError, load_game, text_observation
from gamenight.envs.adapters.text import legal_moves
from gamenight.envs.contract.playing import play_on, positions
from gamenight.training import evaluate
from tests.scenes import all_variants, brief, label, scene

ROLL = "die 1; die 2; die 2; die 4; die 5; die 5"


def penk():
    return scene("penk", ROLL).view(0)


def replying(*replies, **settings):
    """An agent whose model gives these replies in turn, and the prompts that it was sent."""
    prompts = []

    def ask(prompt):
        prompts.append(prompt)
        return replies[len(prompts) - 1]

    return LanguageAgent(ask, **settings), prompts


@pytest.mark.parametrize(
    ("reply", "move"),
    [
        ("  KEEP   2 2\r\n", "keep 2 2"),
        ("keep 22", "keep 2 2"),
        ("Keep 2, 2 and 5.", "keep 2 2 5"),
        ("I think I will **keep 5 5** and reroll the rest.", "keep 5 5"),
        ("I want to keep my options open, so `keep none`", "keep none"),
        ("mark 2 \N{MULTIPLICATION SIGN} 5", "mark 2x5"),
        ('{"move": "mark 2x5",\n "why": "keep 5 5 is a gamble"}', "mark 2x5"),
        ("I could keep 2 2, or keep 5 5.\n\n**Move:**\nmark 2x5", "mark 2x5"),
        ("Move: keep 1\nOn reflection, no.\nFinal answer: keep 4", "keep 4"),
        ("keep 5 5\nWhy this move: it beats the rest.", "keep 5 5"),
        ("keep 4\nIt is better than to keep 1.", "keep 4"),
        ("<think>Move: keep 1?</think> keep 2", "keep 2"),
        ("Move: mark 1x1 + 2x2 & 2x5", "mark 1x1 2x2 2x5"),
        ("Move: keep 2 (a pair is likely)\n\nNext move: keep 2 2", "keep 2"),
        ("keep 2. Yes: keep 2!", "keep 2"),
        pytest.param("Hmm, " * 200_000 + "keep 1", "keep 1", id="a megabyte"),
    ],
)
def test_replies_are_read_tolerantly(reply, move):
    view = penk()
    assert view.describe(read_move(reply, legal_moves(view))) == move


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ("", "none"),
        ("3", "none"),
        ("housekeep 1", "none"),
        ("keep 2 2 2", "none"),
        ("keep 2 J", "none"),
        ("keep 5 2", "none"),
        ("keep 13", "none"),
        ("Move: keep 2-2-5", "none"),
        ("Move: keep 2, 2, and the 5", "none"),
        ("Move: keep 2 2 jolly", "none"),
        ("Move: mark 1x1; 2x5", "none"),
        ("mark 2x5 4x4", "none"),
        ("keep 2 is weak.\nMove: mark 5x5", "none"),
        ("keep 2 is fine.\nMove: fold", "none"),
        ("Move: keep 1\nOn reflection, no.\nMove: fold", "none"),
        ("keep 2 looks fine.\nMove:", "none"),
        ("I will not keep 2.", "weighs"),
        ("keep 2 would be a waste. I fold.", "weighs"),
        ("Maybe keep 2? Let me count the", "weighs"),
        ("Move: don't keep 2", "weighs"),
        ("keep 2\nNo, wait. I fold.", "weighs"),
        ("<think>Move: keep 2", "ends before its thinking"),
        ("keep 1 or keep 2", "more than one"),
        ("Rather than keep 2, I mark 5x5", "more than one"),
    ],
)
def test_a_reply_is_never_read_as_a_move_that_it_does_not_choose(reply, fault):
    with pytest.raises(UnreadableError, match=fault):
        read_move(reply, legal_moves(penk()))


@pytest.mark.parametrize("ending", [" (turned)", " - turned", ", flipped"])
def test_a_moves_last_word_is_never_dropped(ending):
    with pytest.raises(UnreadableError):
        read_move(f"Move: lay A row 2{ending}", {"lay A row 2": 0, "lay A row 2 turned": 1})


def test_spacing_and_signs_count_where_they_tell_moves_apart():
    moves = {"place 1 11": 0, "place 11 1": 1, "bid +1": 2, "bid -1": 3}
    assert [read_move(f"So {move}.", moves) for move in moves] == [0, 1, 2, 3]
    with pytest.raises(UnreadableError):
        read_move("place 111", moves)


@pytest.mark.parametrize("game", all_variants(), ids=label)
def test_every_games_moves_are_found_in_prose(game):
    rng = np.random.default_rng(0)
    for state in positions(brief(game)):
        moves = legal_moves(state.view(max(state.player, 0)))
        for move in rng.permutation(list(moves))[:3]:
            reply = f"Tricky position. I choose {move.upper().replace(' ', '  ')} because it looks good."
            assert read_move(reply, moves) == moves[move]


def test_it_asks_again_and_says_why():
    agent, prompts = replying("keep 6", "keep 1 or keep 2", "keep 4", prompt="prompt-v0")
    assert penk().describe(agent.act(penk())) == "keep 4"
    assert all(prompt.startswith(text_observation(penk())) for prompt in prompts)
    assert "refused" not in prompts[0]
    assert '"keep 6" was refused: it names none of the legal moves' in prompts[1]
    assert "more than one move" in prompts[2]
    assert (agent.decisions, agent.replies, agent.bad_replies, agent.failures) == (1, 3, 2, 0)


def test_out_of_attempts_it_counts_a_failure_and_plays_by_its_seed():
    def moves(seed):
        agent = LanguageAgent(lambda prompt: None, attempts=2, on_failure="random", seed=seed)
        played = [agent.act(penk()) for _ in range(5)]
        assert (agent.decisions, agent.replies, agent.bad_replies, agent.failures) == (5, 10, 10, 5)
        assert set(played) <= set(penk().legal_actions)
        return played

    assert moves(0) == moves(0) != moves(1)


def test_outside_a_match_it_raises_instead():
    agent, _ = replying("no\nidea", attempts=1)
    with pytest.raises(GamenightError, match=r"used up its attempts \(1\).*no\\nidea"):
        agent.act(penk())


def test_a_repeated_prompt_is_not_taken_for_the_reply():
    assert penk().describe(LanguageAgent(lambda prompt: prompt + " keep 1").act(penk())) == "keep 1"


def test_a_forced_move_is_not_asked_for():
    small = load_game("pick_a_pen", players=3, rows=2, columns=5)  # the last cell takes the last pen
    state = next(
        one for one in play_on(small.new_state(), np.random.default_rng(0)) if len(one.legal_actions()) == 1
    )
    agent, prompts = replying()
    assert ([agent.act(state.view(state.player))], prompts) == (state.legal_actions(), [])


def test_it_is_evaluated_like_any_agent():
    def last_listed(prompt):
        return prompt.split("\n\n")[-2].splitlines()[-1]

    agent = LanguageAgent(last_listed, on_failure="raise", name="last")
    result = evaluate(load_game("super_hack_override", max_turns=10), agent, "random", games=4)
    assert (result.agent, result.games, agent.bad_replies) == ("last", 4, 0)
    assert agent.replies == agent.decisions > 4


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda: LanguageAgent("a model's name"), "ask must be a function"),
        (lambda: LanguageAgent(str, attempts=0), "from 1 to 100"),
        (lambda: LanguageAgent(str, on_failure="pass"), "choose from forfeit, random, raise"),
        (lambda: LanguageAgent(lambda prompt: {"text": "keep 1"}).act(penk()), "the reply's text"),
        (lambda: LanguageAgent(str).act(scene("penk", ROLL).view(1)), "not to move"),
        (lambda: LanguageAgent(str).act(scene("penk", ROLL)), "expected a view"),
    ],
)
def test_bad_input_is_refused(misuse, message):
    with pytest.raises(GamenightError, match=message):
        misuse()
