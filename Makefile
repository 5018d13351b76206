# Every target does its own set-up. Any Python can start it: uv then finds or fetches the one that is needed.
# `.python-version` is 3.14 because lz4 has no wheel for 3.15, where it takes a C compiler to install.
WANTED := $(or $(PYTHON),$(shell cat .python-version))
PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
BIN := .venv/bin
UV := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode
UV_RELEASE := uv==0.14.1

.PHONY: install demo test lint cluster up accuracy bench chaos generate pins

install: .venv/.product

# uv comes last, so an environment that has it is whole. One with an older Python is made again.
.venv/.product: pyproject.toml requirements.txt
	test -x $(BIN)/uv && $(BIN)/python -c 'import sys; sys.exit(sys.version_info < (3, 14))' || { \
	  $(PYTHON) -m venv --clear .tools/uv && \
	  .tools/uv/bin/pip install --quiet --disable-pip-version-check $(UV_RELEASE) && \
	  .tools/uv/bin/uv venv --quiet --clear --seed --python $(WANTED) .venv && \
	  .tools/uv/bin/uv pip install --quiet --python $(BIN)/python $(UV_RELEASE); }
	$(UV) -r requirements.txt -e .
	touch $@

.venv/.tools: .venv/.product requirements-dev.txt
	$(UV) -r requirements-dev.txt
	touch $@

.venv/.browser: .venv/.tools
	command -v chromium-headless-shell || command -v chromium || $(BIN)/playwright install --with-deps --only-shell chromium
	touch $@

.venv/.peers: .venv/.tools benchmarks/requirements.txt
	$(UV) -c requirements.txt -r benchmarks/requirements.txt
	touch $@

demo: .venv/.product
	$(BIN)/byway demo

# The tests' data is small, and pools of threads would only compete with the other processes.
# They start many processes, which must not each compile Byway again, or keep handing memory back to the system.
KEEP_MEMORY := _RJEM_MALLOC_CONF=dirty_decay_ms:30000 MALLOC_TRIM_THRESHOLD_=268435456 MALLOC_MMAP_THRESHOLD_=33554432
test: .venv/.browser
	OPENBLAS_NUM_THREADS=1 POLARS_MAX_THREADS=1 PYTHONDONTWRITEBYTECODE= $(KEEP_MEMORY) \
		$(BIN)/pytest --numprocesses 4 --dist loadgroup --no-loadscope-reorder --durations 15

lint: .venv/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m deploy.local.check_protos

cluster: .venv/.tools
	$(BIN)/python -m deploy.local

up:
	$(PYTHON) deploy/compose/make_secrets.py
	docker compose up --build --detach --wait

accuracy: .venv/.product
	$(BIN)/python -m benchmarks.places
	$(BIN)/python -m benchmarks.accuracy
	$(BIN)/python -m benchmarks.fakes

bench: .venv/.peers
	$(BIN)/python -m benchmarks

chaos: .venv/.tools
	$(BIN)/python -m tests.system.chaos

# After a change to a proto, a command, a setting or a metric.
generate: .venv/.tools
	$(BIN)/python scripts/generate_protos.py
	$(BIN)/python -m scripts.generate_reference

# Pins the latest release of each dependency in pyproject.toml.
COMPILE := $(BIN)/uv pip compile --quiet pyproject.toml --extra gis --universal --fork-strategy fewest --python-version $$(cat .python-version) --no-header --no-annotate
pins: .venv/.product
	$(COMPILE) --upgrade -o requirements.txt
	$(COMPILE) --extra dev -c requirements.txt | grep -vxFf requirements.txt > requirements-dev.txt
