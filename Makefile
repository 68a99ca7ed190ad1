PYTHON ?= python3
BIN := .venv/bin
# Pinned, because the shipped weights were trained and exported with this release.
TORCH := torch==2.13.0
# The folder that holds YuNet and SFace. By default they are downloaded on first use.
MODELS ?=
WITH_MODELS := $(if $(MODELS),NIGHTGATE_MODELS="$(MODELS)")
IF_TEST_MODELS := $(if $(filter .test-models,$(notdir $(abspath $(MODELS)))),test-models)
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
PEERS := mosquitto chromium systemd gcc libsimavr-dev arduino-core-avr avrdude \
  gstreamer1.0-plugins-base
# Many tests wait on a device or a broker, so there are more workers than cores.
WORKERS ?= $(shell echo $$(($$(nproc) + 2)))
export PATH := $(PATH):/usr/sbin

.PHONY: setup demo test test-models install lint bench peers

setup: .venv/everything-installed

demo: .venv/terminal-installed $(IF_TEST_MODELS)
	@$(WITH_MODELS) $(BIN)/nightgate demo || { status=$$?; [ $$status != 2 ] || [ -n "$(MODELS)" ] || \
	  echo "With the files in a folder:  make demo MODELS=FOLDER\nTo try it on test copies:    make demo MODELS=.test-models" >&2; \
	  exit $$status; }

# Side by side, since apt and pip mostly wait.
test:
	@$(MAKE) --no-print-directory --jobs=2 peers lint
	@$(MAKE) --no-print-directory test-models
	$(BIN)/pytest -n $(WORKERS) --dist loadfile

install: .venv/terminal-installed $(IF_TEST_MODELS)
	$(BIN)/pip install --quiet --editable '.[kit]'
	rm -rf build/kit
	$(WITH_MODELS) $(BIN)/nightgate kit here build/kit
	$(SUDO) /usr/bin/python3 build/kit/install.py

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/terminal-installed $(IF_TEST_MODELS)
	@$(WITH_MODELS) $(BIN)/python benchmarks/decision.py
	@$(WITH_MODELS) $(BIN)/python benchmarks/daemon.py
	@$(WITH_MODELS) $(BIN)/python benchmarks/door.py
	@$(WITH_MODELS) $(BIN)/python benchmarks/commands.py

test-models: .venv/terminal-installed
	@$(BIN)/python tests/fetch_models.py .test-models

peers:
	@[ "$$(dpkg-query -Wf '$${db:Status-Status}\n' $(PEERS) 2>&1 | sort -u)" = installed ] || { \
	  echo "The tests need real peers. Installing Debian's $(PEERS)"; \
	  $(SUDO) apt-get update -qq && \
	  $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $(PEERS); }

.venv/terminal-installed: pyproject.toml
	[ -x $(BIN)/python ] || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/everything-installed: .venv/terminal-installed
	$(BIN)/pip install --quiet $(TORCH) --editable '.[dev,train]'
	touch $@
