"""`--algo selfplay` and `league`: masked PPO, with one policy for all seats. Start at `learner.py`."""
