"""What all games share: records, compiled loops, states, views and batches."""
