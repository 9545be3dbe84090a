# Up to Python 3.14 every dependency has a wheel, so a newer one is taken only if it is alone.
PYTHON ?= $(shell for newest in 14 99; do \
	for name in python3 python3.14 python3.13 python3.12 python3.11 python3.15 python; do \
	$$name -c "import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, $$newest))" \
	2>/dev/null && echo $$name && exit; done; done)
PORT ?= 8000
HOSTS_DIR ?= $(CURDIR)/.hosts
PROVIDER_DIR ?= $(CURDIR)/.provider
LOCAL_MODEL_DIR ?= $(CURDIR)/.local-model
BIN = .venv/bin
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e
ADVISE = { echo "GeneTree was not installed. From Python 3.15, pip has to build ast-grep-py, which takes Rust" \
	"and a C compiler. To start again with another Python: rm -rf .venv && make run PYTHON=python3.14"; exit 1; }

# Hooks start a new interpreter for every tool call, which is slow without bytecode.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-postgres test-wheel test-hosts test-sign-on test-upgrade test-local-model lint

run: .venv/.installed
	@exec $(BIN)/genetree serve --port $(PORT)

test: .venv/.installed-dev
	$(BIN)/pytest -n auto --maxprocesses 8 --dist loadfile $(ARGS)

test-postgres: .venv/.installed-dev
	$(BIN)/python -m tests.support.services $(MAKE) test

# The story again, served by a wheel that has only its declared dependencies, and the small client
# that such a server hands out.
test-wheel: .venv/.installed-dev
	rm -rf dist
	$(BIN)/python -m build --wheel
	$(BIN)/python -m venv dist/venv
	dist/venv/bin/pip install --quiet --disable-pip-version-check -c constraints.txt dist/*.whl
	TEST_PYTHON="$(CURDIR)/dist/venv/bin/python" $(BIN)/pytest tests/test_story.py tests/small_client/install_check.py

# It needs this repository's history, to install the first release.
test-upgrade: .venv/.installed-dev
	$(BIN)/python -m venv --clear dist/upgrade
	TEST_PYTHON="$(CURDIR)/dist/upgrade/bin/python" \
		$(BIN)/python -m tests.support.services $(BIN)/pytest tests/upgrade

test-hosts: .venv/.installed-dev | $(HOSTS_DIR)/node_modules
	HOSTS_DIR="$(HOSTS_DIR)" $(BIN)/python tests/hosts/run

test-sign-on: .venv/.installed-dev | $(PROVIDER_DIR)/node_modules
	PROVIDER_DIR="$(PROVIDER_DIR)" $(BIN)/pytest tests/sign_on

test-local-model: .venv/.installed-dev | $(LOCAL_MODEL_DIR)/llama $(LOCAL_MODEL_DIR)/model.gguf
	LOCAL_MODEL_DIR="$(LOCAL_MODEL_DIR)" $(BIN)/pytest tests/local_model/loop_check.py

lint: .venv/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run --settings tests.settings

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "GeneTree needs Python 3.11 or newer. Name one: make run PYTHON=/path/to/python"; exit 1; }
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing GeneTree into .venv; the first time takes a minute or two."
	@$(INSTALL) . || $(ADVISE)
	@touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing GeneTree and its test tools into .venv."
	@$(INSTALL) '.[dev]' || $(ADVISE)
	@touch .venv/.installed $@

$(HOSTS_DIR)/node_modules:
	mkdir -p "$(HOSTS_DIR)"
	cp tests/hosts/package.json "$(HOSTS_DIR)"
	npm install --prefix "$(HOSTS_DIR)" --ignore-scripts --no-audit --no-fund

$(PROVIDER_DIR)/node_modules:
	mkdir -p "$(PROVIDER_DIR)"
	cp tests/sign_on/package.json "$(PROVIDER_DIR)"
	npm install --prefix "$(PROVIDER_DIR)" --ignore-scripts --no-audit --no-fund

$(LOCAL_MODEL_DIR)/llama:
	micromamba create --yes --quiet --prefix "$@" --channel conda-forge 'llama.cpp=9222=cpu*'

$(LOCAL_MODEL_DIR)/model.gguf: | $(BIN)/pip
	$(BIN)/python -m venv "$(LOCAL_MODEL_DIR)/converter"
	"$(LOCAL_MODEL_DIR)/converter/bin/pip" install --quiet --disable-pip-version-check -r tests/local_model/requirements.txt
	"$(LOCAL_MODEL_DIR)/converter/bin/python" tests/local_model/convert.py "$@"
