# Shortcuts over CMake that also install what is missing. See CONTRIBUTING.md.
.PHONY: all demo figures references deb test compatibility lint format sanitize platforms fuzz wheel bench growth clean python

PYTHON ?= python3
SECONDS ?= 600
VENV := build/venv
PEERS := build/peers
C_FILES = $(shell find include src cli tools python tests examples bench -name '*.[ch]' -o -name '*.cpp')
export PYTHONPATH := $(CURDIR)/build/python

all:
	@scripts/setup build
	@test -f build/build.ninja || cmake -S . -B build -G Ninja -DHYALO_TESTS=OFF
	@cmake --build build --target hyalo hyalo_shared manual

demo: all
	@scripts/demo

figures: all
	@scripts/figures docs/figures

references: all
	cp build/manual/commands.md build/manual/methods.md docs/

deb: all
	@scripts/setup package
	cpack --config build/CPackConfig.cmake -B build/package
	mkdir -p dist && cp build/package/*.deb dist/

$(VENV)/ready: requirements-dev.txt
	@scripts/setup build test
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet -r requirements-dev.txt
	@touch $@

python: $(VENV)/ready
	@scripts/setup build test
	@cmake -S . -B build -G Ninja -DHYALO_TESTS=ON -DHYALO_PYTHON=ON \
		-DPython_EXECUTABLE=$(CURDIR)/$(VENV)/bin/python $(CMAKE_FLAGS) --log-level=WARNING
	@cmake --build build --target hyalo _core

# Tests run two at a time, so an idle thread must not spin on the core that the other needs.
test sanitize: export OMP_WAIT_POLICY := passive
test: python
	@scripts/setup browser export shells
	@cmake --build build
	ctest --test-dir build --output-on-failure --no-tests=error -j 2
	$(VENV)/bin/pytest -q -n 2 --dist worksteal

# scikit-learn's own tests of the classes that hyalo shares. tests/compatibility/kinds.toml says which may fail.
compatibility: python
	cd $$($(VENV)/bin/python -c 'import sklearn; print(*sklearn.__path__)') && \
		PYTHONPATH=$(PYTHONPATH):$(CURDIR)/tests/compatibility PYTHONDONTWRITEBYTECODE=1 OMP_NUM_THREADS=1 \
		$(abspath $(VENV))/bin/python -m pytest -c /dev/null --rootdir . -p swap -p no:cacheprovider -q -n 2 \
		--tb=no -rN -W ignore $$(cat $(CURDIR)/tests/compatibility/modules.txt)

lint: python
	@scripts/setup lint
	@clang-format --dry-run --Werror $(C_FILES)
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	scripts/check-layers
	run-clang-tidy -quiet -p build '(?<!pb-c\.c)$$' >build/clang-tidy.log 2>&1 || \
		{ grep -A3 -E 'error:|warning:' build/clang-tidy.log; exit 1; }

format: $(VENV)/ready
	@scripts/setup lint
	@clang-format -i $(C_FILES)
	$(VENV)/bin/ruff check --quiet --fix-only
	$(VENV)/bin/ruff format

# The tests allocate very often, and short stacks and a small quarantine make that far cheaper. With
# fewer than two frames, leaks would go unreported.
sanitize: export ASAN_OPTIONS ?= malloc_context_size=5:quarantine_size_mb=16
sanitize:
	@scripts/setup build test
	@cmake -S . -B build/sanitize -G Ninja -DHYALO_SANITIZE=ON -DCMAKE_BUILD_TYPE=Debug \
		-DCMAKE_C_FLAGS_DEBUG="-O1 -g1" -DCMAKE_CXX_FLAGS_DEBUG="-O1 -g1" --log-level=WARNING
	@cmake --build build/sanitize
	ctest --test-dir build/sanitize --output-on-failure --no-tests=error -j 2

platforms:
	@scripts/check-platforms

fuzz:
	@scripts/setup build test fuzz
	@cmake -S . -B build/fuzz -G Ninja -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ \
		-DHYALO_SANITIZE=ON -DHYALO_FUZZ=ON -DCMAKE_BUILD_TYPE=RelWithDebInfo --log-level=WARNING
	@cmake --build build/fuzz --target fuzzers
	@scripts/fuzz $(SECONDS) $(ONLY)

wheel: $(VENV)/ready
	rm -rf dist/*.whl dist/*.tar.gz build/wheel
	PYTHONPATH= $(VENV)/bin/python -P -m build --outdir build/wheel
	PATH="$(CURDIR)/$(VENV)/bin:$$PATH" auditwheel repair --wheel-dir dist build/wheel/*.whl
	$(VENV)/bin/python scripts/add-licences dist/*.whl
	cp build/wheel/*.tar.gz dist/

$(PEERS)/ready: bench/requirements.txt
	@scripts/setup build test
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet -r bench/requirements.txt
	@touch $@

bench: python $(PEERS)/ready
	@scripts/setup bench
	@cmake --build build --target bench.serve
	$(PEERS)/bin/python bench/run.py $(ONLY)

growth: python
	$(VENV)/bin/python bench/growth.py

clean:
	rm -rf build dist
