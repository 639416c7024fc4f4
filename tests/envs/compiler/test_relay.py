import copy
import pickle
import sys
import threading
import time
from contextlib import suppress

import numpy as np
import pytest

from gamenight.envs import BatchEnv
from gamenight.envs.compiler.jit import compiled
from gamenight.envs.compiler.relay import Relay


@compiled
def count_visits(first, last, work):
    visits, faulty = work
    for item in range(first, last):
        if item == faulty[0]:
            raise ZeroDivisionError
        visits[item] += 1


@pytest.mark.parametrize("items", [1, 33, 1000])
def test_every_round_does_every_item_once_whatever_the_threads_and_pauses(items):
    visits, rng = np.zeros(items, np.int64), np.random.default_rng(0)
    relay = Relay(count_visits, items, (visits, np.array([-1])))
    for rounds in range(1, 300):
        relay.run(1 + rounds // 20 % 4)
        assert (visits == rounds).all()
        if rng.random() < 0.05:
            time.sleep(0.002)  # the helpers leave


@pytest.mark.parametrize("item", [0, 500, 999])
def test_a_fault_in_any_thread_is_raised_and_the_next_round_is_whole(item):
    visits, faulty = np.zeros(1000, np.int64), np.array([-1])
    relay = Relay(count_visits, 1000, (visits, faulty))
    for _ in range(20):
        relay.run(3)
        faulty[0] = item
        with pytest.raises(ZeroDivisionError):
            relay.run(3)
        faulty[0], visits[:] = -1, 0
        relay.run(3)
        assert (visits == 1).all()


def test_ctrl_c_at_any_instruction_leaves_the_threads_working():
    """A lock that was taken in Python code would stay held, and the round after would never end."""
    visits = np.zeros(1000, np.int64)
    relay = Relay(count_visits, 1000, (visits, np.array([-1])))
    relay.run(3)

    def press_after(instructions):
        def trace(frame, event, argument):
            nonlocal instructions
            frame.f_trace_opcodes = True
            if (instructions := instructions - 1) == 0:
                raise KeyboardInterrupt
            return trace

        return trace

    def press_everywhere():
        for instructions in range(1, 600):
            time.sleep(0.0005)  # the helpers leave, and are called again
            with suppress(KeyboardInterrupt):
                sys.settrace(press_after(instructions))
                relay.run(3)
                sys.settrace(None)  # a trace function that raises is removed by Python
        time.sleep(0.01)
        visits[:] = 0
        relay.run(3)

    presser = threading.Thread(target=press_everywhere, daemon=True)
    presser.start()
    presser.join(60)
    assert not presser.is_alive()
    assert (visits == 1).all()


@pytest.mark.parametrize("twin_of", [copy.deepcopy, lambda batch: pickle.loads(pickle.dumps(batch))])
def test_a_copied_batch_plays_on_by_itself(game, twin_of):
    batch = BatchEnv(game, 300, 0, threads=2)
    batch.reset()
    twin, seen = twin_of(batch), []
    for one in (batch, twin):
        seen.append([one.step(one.sample_actions()).observation.tobytes() for _ in range(40)])
    assert seen[0] == seen[1]
    assert len(set(seen[0])) == 40


def test_freezing_a_steps_array_does_not_disturb_the_batch(game):
    batches = [BatchEnv(game, 8, 0) for _ in range(2)]
    steps = [batch.reset() for batch in batches]
    steps[0].observation.flags.writeable = False
    frozen, usual = (batch.step(batch.sample_actions()).observation for batch in batches)
    assert np.array_equal(frozen, usual)
