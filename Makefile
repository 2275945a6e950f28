# Each target sets up what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test parity lint stubs bench install-check conformance

demo: .venv/.with-examples
	$(BIN)/python examples/digits.py

test: .venv/.with-test
	$(BIN)/python -m pytest -q -n auto --maxprocesses 8

parity: .venv/.with-test .venv/.with-parity
	$(BIN)/python -m pytest -q tests/parity/test_*.py

lint: .venv/.with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict minitensor
	$(BIN)/lint-imports
	$(BIN)/python tools/make_stubs.py --check
	MYPYPATH=stubs $(BIN)/python -m mypy.stubtest minitensor --concise \
		--allowlist tools/stubtest_allowlist.txt --ignore-unused-allowlist

stubs: .venv/.with-lint
	$(BIN)/python tools/make_stubs.py

bench: .venv/.with-bench
	$(BIN)/python benchmarks/run.py $(ONLY)

install-check: .venv/.with-lint
	$(BIN)/python tools/check_install.py

# SUITE is a checkout of data-apis/array-api-tests, with its submodule.
conformance: .venv/.with-test
	@test -d "$(SUITE)/array_api_tests" || { echo "usage: make conformance SUITE=path/to/array-api-tests"; exit 2; }
	$(BIN)/python -m pip install -q -r "$(SUITE)/requirements.txt"
	cd "$(SUITE)" && for kernels in default numba; do \
		MINITENSOR_KERNELS=$$kernels ARRAY_API_TESTS_MODULE=minitensor ARRAY_API_TESTS_VERSION=2025.12 \
		"$(CURDIR)/$(BIN)/python" -m pytest -q --max-examples 100 --disable-deadline \
		--disable-warnings array_api_tests || exit 1; \
	done

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.with-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[$*]"
	@touch $@
