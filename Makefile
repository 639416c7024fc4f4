PYTHON ?= python3
BIN := .venv/bin
FOLDERS := agents checkpoints configs envs scripts training

.PHONY: demo test test-slow test-browser test-llm lint golden results pictures integrations

# Python byte-compiles the modules that are used, which takes a fraction of the time that pip takes for all.
unexport PYTHONDONTWRITEBYTECODE
INSTALL := $(BIN)/pip install --quiet --no-compile
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --quiet --numprocesses auto --maxprocesses 4 --dist loadgroup

# torch goes first and by itself, so that pip settles on exactly this build.
.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) torch==2.13.0
	$(INSTALL) --constraint constraints.txt --editable ".[train,dev]"
	touch $@

demo: .venv/ready
	$(BIN)/gamenight train pick_a_pen --players 2 --algo auto --minutes 0.5 --out runs/demo-$$(date +%Y%m%d-%H%M%S)

# mypy does not follow the editable install's mapping of folders, so it is given links.
lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p .venv/namespace/gamenight
	for folder in $(FOLDERS); do ln -sfn ../../../$$folder .venv/namespace/gamenight/$$folder; done
	$(BIN)/mypy --num-workers auto
	$(BIN)/lint-imports

test: lint
	$(PYTEST) -m "not slow and not browser"

test-slow: .venv/ready
	$(PYTEST) -m slow
	NUMBA_BOUNDSCHECK=1 $(PYTEST) -m bounds

.venv/browser: integrations/install-chromium .venv/ready
	$(INSTALL) --constraint constraints.txt playwright
	integrations/install-chromium
	touch $@

test-browser: .venv/browser
	$(PYTEST) -m browser

golden: .venv/ready
	$(BIN)/python -m tests.regenerate

results: .venv/ready
	$(BIN)/python tools/results.py
	$(BIN)/python tools/curves.py
	$(BIN)/python tools/equilibrium.py

pictures: .venv/browser
	PYTHONPATH=. $(BIN)/python tools/screenshots.py
	$(BIN)/python tools/pictures.py

.venv-%/ready: integrations/%.txt integrations/install .venv/ready
	integrations/install $*

test-llm: .venv-llm/ready
	$(BIN)/python integrations/check_llm.py

integrations: export OMP_NUM_THREADS = 1
integrations: .venv-rllib/ready .venv-tianshou-torchrl/ready
	integrations/loopback-only .venv-rllib/bin/python integrations/check.py rllib
	integrations/loopback-only .venv-rllib/bin/python integrations/check_ray.py
	.venv-tianshou-torchrl/bin/python integrations/check.py tianshou
	.venv-tianshou-torchrl/bin/python integrations/check.py torchrl
