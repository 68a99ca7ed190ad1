PYTHON ?= python3
BIN := .venv/bin
# Pinned, because the shipped weights were trained and exported with this release.
TORCH := torch==2.13.0
# The folder that holds YuNet and SFace. By default they are downloaded on first use.
MODELS ?=
WITH_MODELS := $(if $(MODELS),NIGHTGATE_MODELS="$(MODELS)")
IF_TEST_MODELS := $(if $(filter .test-models,$(notdir $(abspath $(MODELS)))),test-models)
export PATH := $(PATH):/usr/sbin

.PHONY: setup demo test test-models lint bench mosquitto

setup: .venv/everything-installed

demo: .venv/terminal-installed $(IF_TEST_MODELS)
	@$(WITH_MODELS) $(BIN)/nightgate demo || { status=$$?; [ $$status != 2 ] || [ -n "$(MODELS)" ] || \
	  echo "With the files in a folder:  make demo MODELS=FOLDER\nTo try it on test copies:    make demo MODELS=.test-models" >&2; \
	  exit $$status; }

test: lint test-models mosquitto
	$(BIN)/pytest -n auto --dist loadfile

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/terminal-installed $(IF_TEST_MODELS)
	@$(WITH_MODELS) $(BIN)/python benchmarks/decision.py
	@$(WITH_MODELS) $(BIN)/python benchmarks/daemon.py
	@$(WITH_MODELS) $(BIN)/python benchmarks/commands.py

test-models: .venv/terminal-installed
	@$(BIN)/python tests/fetch_models.py .test-models

mosquitto:
	@command -v mosquitto >/dev/null || { \
	  echo "The tests need a real MQTT broker: installing Debian's mosquitto."; \
	  sudo=$$([ "$$(id -u)" = 0 ] || echo sudo); \
	  $$sudo apt-get update -qq && $$sudo apt-get install -y -qq mosquitto; }

.venv/terminal-installed: pyproject.toml
	[ -x $(BIN)/python ] || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/everything-installed: .venv/terminal-installed
	$(BIN)/pip install --quiet $(TORCH) --editable '.[dev,train]'
	touch $@
