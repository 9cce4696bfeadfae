# Each target sets up what it needs: packages in .venv/, programs in .tools/.

FILE = examples/sample.pdf
PYTEST_ARGS = -n 3 --dist loadfile --no-loadscope-reorder
SETS = documents/sets
BASE = python:3.12-slim-bookworm
FAST_MODELS = true
LANGUAGE_PACKS =
WORKER_TARGETS = cpu

BIN := .venv/bin
BUILD_IMAGE = buildah build --layers --build-arg BASE=$(BASE)
PIP_INSTALL := $(BIN)/python -m pip install -qq --disable-pip-version-check --prefer-binary -c constraints.txt
GET_PROGRAMS := $(BIN)/python scripts/get_programs.py
TEST_PROGRAMS := weed minio helm docker-compose promtool chromium pdftotext tesseract

export PATH := $(PATH):$(CURDIR)/.tools/bin
# Through the environment, so that any file name reaches the command as it was typed.
export DEMO_FILE := $(value FILE)
unexport FILE

.PHONY: help demo up env test test-all floors images test-images lint docs constraints
.PHONY: install install-dev test-programs all-programs

help:
	@echo "make demo [FILE=x.pdf]  convert the sample, or your file, into out/"
	@echo "make up                 run a farm on this machine"
	@echo "make env                write .env, with new secrets, for docker compose"
	@echo "make test               run the quick tests, against real Redis and S3 servers"
	@echo "make test-all           run the slow ones too: faults, real models, clean installs"
	@echo "make floors [SETS=dir]  score the born-digital benchmark sets against their floors"
	@echo "make images [BASE=img]  build the API's and the worker's images with buildah"
	@echo "make test-images        build them, and run Compose's services from them"
	@echo "make lint               run ruff, mypy and import-linter, and check the manual's links"
	@echo "make docs               write the generated pages, and build the manual into build/site"
	@echo "make constraints        pin what pyproject.toml has gained"

demo: install
	@$(BIN)/pagefarm convert -o out -- "$$DEMO_FILE"

up: install
	@$(GET_PROGRAMS) redis-server
	$(BIN)/pagefarm up $(UP_ARGS)

env:
	@sh scripts/make_env.sh

test: test-programs
	$(BIN)/python -m pytest -rs $(PYTEST_ARGS)

test-all: install-dev all-programs
	$(BIN)/python -m pytest -rs -m "" --durations 25 $(PYTEST_ARGS)

floors: install-dev
	$(BIN)/python -m benchmarks.scoring.floors $(SETS)

images: .venv/has-pip
	@$(GET_PROGRAMS) buildah
	$(BUILD_IMAGE) --file api/Dockerfile --tag pagefarm-api .
	for target in $(WORKER_TARGETS); do \
		$(BUILD_IMAGE) --build-arg FAST_MODELS=$(FAST_MODELS) \
			--build-arg LANGUAGE_PACKS="$(LANGUAGE_PACKS)" --file workers/Dockerfile \
			--target $$target --tag pagefarm-worker-$$target . || exit; \
	done

test-images: images test-programs
	$(BIN)/python -m pytest -m "" --images tests/acceptance/test_compose.py

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/mkdocs build

docs: install-dev
	$(BIN)/python scripts/settings_doc.py
	$(BIN)/python scripts/commands_doc.py
	$(BIN)/mkdocs build

test-programs: install-dev
	@$(GET_PROGRAMS) redis-server --optional $(TEST_PROGRAMS)

all-programs: .venv/has-pip
	@$(GET_PROGRAMS) redis-server --optional $(TEST_PROGRAMS) llama-server pdflatex

install: .venv/has-pagefarm
install-dev: .venv/has-dev

.venv/has-pip:
	@sh scripts/make_venv.sh .venv
	@$(PIP_INSTALL) "pip>=25.1"
	@touch $@

.venv/has-pagefarm: .venv/has-pip pyproject.toml constraints.txt
	@echo "Installing Pagefarm into .venv; the first time takes a few minutes."
	@$(PIP_INSTALL) --editable .
	@touch $@

.venv/has-dev: .venv/has-pagefarm
	@echo "Installing the test tools into .venv."
	@$(PIP_INSTALL) --group dev
	@touch $@

# Keeps the pins that still fit. To move them all: make constraints UV_ARGS=--upgrade
# torch's pin sets the driver and the oldest card in docs/how-to/compose.md, and .ci/run names it too.
# OpenCV's pin leaves out macOS, where its newest wheels need the newest system.
constraints: .venv/has-pip
	@$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip compile pyproject.toml --extra gpu --group dev --universal --python-version 3.11 \
		--quiet --no-annotate --custom-compile-command "make constraints" -o constraints.txt $(UV_ARGS)
	perl -pi -e "s/^(opencv-python-headless==\S+).*/\$$1 ; sys_platform != 'darwin'/" constraints.txt
