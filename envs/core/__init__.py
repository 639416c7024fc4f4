"""The objects that users hold: games, states, views, batches and records."""
