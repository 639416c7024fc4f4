BASELINES: dict[str, object] = {}
