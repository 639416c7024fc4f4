"""Training and tournaments on Ray. Only `connection`, `worker_group` and `tasks` import it."""
