"""Training and tournaments on Ray. Only `connection`, `crew` and `tasks` import it."""
