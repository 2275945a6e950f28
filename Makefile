# Each target sets up what it needs in .venv.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
ONE_IN ?= 1
PYTEST := -m pytest -q -n auto --maxprocesses 8 --one-in=$(ONE_IN)

.PHONY: demo test test-all test-bounds sweeps parity torch-tables torch-programs distributed check-arm check-windows conformance
.PHONY: cuda-simulate cuda-compile gpu-check lint stubs bench install-check
.PHONY: docs generated-docs notebooks environment

demo: $(VENV)/.with-examples
	$(BIN)/python examples/digits.py

test: $(VENV)/.with-test
	$(BIN)/python $(PYTEST) -m "not slow"

# With the slow tests too: every op in every dtype, other processors, and the example scripts.
test-all: $(VENV)/.with-test
	$(BIN)/python $(PYTEST)

# The op table whole, on the CPU and on CUDA. CI has time for a share of it: see ONE_IN there.
sweeps: test-all cuda-compile cuda-simulate

# The kernels' tests, with every index checked and no small input left to NumPy.
KERNEL_TESTS := $(addprefix tests/test_,kernel_families.py ops.py::test_values primitives.py properties.py)
KERNEL_TESTS += $(addprefix tests/test_,integer_matmul.py recurrence.py short_planes.py softmax_rows.py winograd.py)
test-bounds: $(VENV)/.with-test
	NUMBA_BOUNDSCHECK=1 MINITENSOR_KERNELS=numba $(BIN)/python $(PYTEST) -m "not slow" $(KERNEL_TESTS)

# The core's tests on Arm Linux under qemu, and on Windows under wine. Each sets itself up in PLATFORMS.
PLATFORMS ?= build
CORE_TESTS := kernel_families.py formulas.py dlpack.py examples.py::test_the_manuals_code[README.md]
# What a processor may get wrong: special values, and threads.
check-arm: TESTS = $(CORE_TESTS) values.py::test_floats_that_no_integer_holds \
	values.py::test_infinities_and_nans process.py::test_threads_that_add_to_one_gradient_lose_nothing
# What a system may get wrong: files, processes and signals.
check-windows: TESTS = $(CORE_TESTS) process.py kernel_cache.py checkpoint.py data.py workers.py
check-arm check-windows: check-%: | $(BIN)/python
	$(BIN)/python tools/emulate.py --folder "$(PLATFORMS)" $* -m pytest -q $(TESTS:%='tests/test_%')

parity: $(VENV)/.with-test $(VENV)/.with-parity
	$(BIN)/python -m pytest -q tests/parity/test_*.py

# Runs real PyTorch programs on both. CHECKOUTS is a folder of clones; compare.py lists their needs.
torch-programs: $(VENV)/.with-parity
	$(BIN)/python tools/torch_programs/compare.py $(CHECKOUTS) $(ONLY)

# Replays PyTorch's own test tables through minitensor.torch. ONLY='op.linalg.*' chooses entries.
torch-tables: $(VENV)/.with-parity
	set -f; $(BIN)/python tools/torch_tables $(ONLY)

# Jobs of two and three ranks on this host.
distributed: $(VENV)/.with-test $(VENV)/.with-mpi
	$(BIN)/python -m pytest -q tests/mpi/test_*.py

# The two levels of CUDA evidence that need no GPU; see docs/cuda.md.
cuda-simulate: $(VENV)/.with-test $(VENV)/.with-cuda-test
	NUMBA_ENABLE_CUDASIM=1 $(BIN)/python $(PYTEST) tests/cuda/test_*.py

CUDA_TESTS ?= tests/cuda/test_*.py $(addprefix tests/cuda/,stand_in_checks.py library_checks.py graph_checks.py)
cuda-compile: $(VENV)/.with-test $(VENV)/.with-cuda-test
	MINITENSOR_TEST_DRIVER=stand-in $(BIN)/python $(PYTEST) $(CUDA_TESTS)

# This installs nothing, so that it can run on a machine with no network.
gpu-check:
	$(if $(wildcard $(BIN)/python),$(BIN)/python,$(PYTHON)) tools/gpu_check.py

lint: $(VENV)/.with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict minitensor
	$(BIN)/lint-imports
	$(BIN)/python tools/make_stubs.py --check
	MYPYPATH=stubs $(BIN)/python -m mypy.stubtest minitensor --concise \
		--allowlist tools/stubtest_allowlist.txt --ignore-unused-allowlist

stubs: $(VENV)/.with-lint
	$(BIN)/python tools/make_stubs.py

# The manual, the executed notebooks and the API reference, in build/site.
docs: $(VENV)/.with-docs notebooks
	$(BIN)/python tools/make_docs.py --check
	$(BIN)/python -m mkdocs build

generated-docs: $(VENV)/.with-docs
	$(BIN)/python tools/make_docs.py

notebooks: $(VENV)/.with-notebooks
	$(BIN)/python tools/run_notebooks.py

bench: $(VENV)/.with-bench
	$(BIN)/python benchmarks/run.py $(ONLY)

install-check: $(VENV)/.with-lint
	$(BIN)/python tools/check_install.py

# SUITE is a checkout of data-apis/array-api-tests, with its submodule.
conformance: $(VENV)/.with-test
	@test -d "$(SUITE)/array_api_tests" || { echo "usage: make conformance SUITE=path/to/array-api-tests"; exit 2; }
	$(BIN)/python -m pip install -q -r "$(SUITE)/requirements.txt"
	cd "$(SUITE)" && for kernels in default numba; do \
		MINITENSOR_KERNELS=$$kernels ARRAY_API_TESTS_MODULE=minitensor ARRAY_API_TESTS_VERSION=2025.12 \
		"$(abspath $(BIN))/python" -m pytest -q --max-examples 100 --disable-deadline \
		--disable-warnings array_api_tests || exit 1; \
	done

# Installs some extras at one go, ahead of the targets that need them.
environment: | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[$$(echo $(EXTRAS) | tr " " ,)]"
	@touch $(EXTRAS:%=$(VENV)/.with-%)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.with-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[$*]"
	@touch $@
