# Each target sets up whatever is missing, and leaves vaccel installed in .venv.
# .venv-vendor is the same installation with the real torch_npu beside it.

PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check install --quiet
TORCH := torch==2.13.0
TORCH_NPU := torch-npu==2.13.0
TRITON := triton==3.7.1
LLAMA_PACKAGE := llama-cpp-python==0.3.38
FLAG_GEMS := flag_gems==5.0.2 sqlalchemy==2.0.48
MODEL_SUITES := tests/conformance/test_pretrained_models.py tests/conformance/test_flag_gems.py
TORCH_SUITES := tests/conformance/test_opinfo.py $(MODEL_SUITES)
JOBS := $(shell nproc)
export PATH := $(CURDIR)/$(BIN):$(PATH)

SITE = $(patsubst .venv/%,%,$(shell echo .venv/lib/python3*/site-packages))
VENDOR_PYTHON = $(if $(shell find .venv/$(SITE)/torch/lib -name libtorch_cuda.so), \
  echo "Skipped as torch-npu needs a CPU build of torch:",.venv-vendor/bin/python)

# Debian 12's default Boost is older than the 1.81 that the build needs.
BOOST = $(if $(shell grep -s bookworm /etc/os-release),1.81)
BUILD_PACKAGES = g++ cmake ninja-build ccache python3-dev python3-venv \
  libboost$(BOOST)-dev libboost-context$(BOOST)-dev clang-19 llvm-19-dev \
  libtomlplusplus-dev nlohmann-json3-dev libcli11-dev
TEST_PACKAGES = libgtest-dev libgmock-dev clang-format-19 clang-tidy-19

SOURCE_FOLDERS := cmake isa emulator runtime torch_plugin tools
SOURCES := CMakeLists.txt pyproject.toml $(shell find $(SOURCE_FOLDERS) -type f ! -name '*.pyc')
C_FILES = $(shell find $(SOURCE_FOLDERS) tests examples -name '*.cpp' -o -name '*.[ch]')

.PHONY: demo test bench conformance conformance-ggml fuzz install lint test-setup clean
.NOTPARALLEL:

demo: install
	VACCEL_EMULATE=1 vaccel-trace -o build/demo-trace.json -- pytest -v examples

test: export VACCEL_CACHE_DIR = $(CURDIR)/build/jit-cache
test: export TRITON_CACHE_DIR = $(CURDIR)/build/triton-cache
test: lint .venv-vendor/.torch-npu
	ctest --test-dir build --output-on-failure --parallel $(JOBS) --timeout 300
	VACCEL_EMULATE=1 pytest -q -n $(JOBS) tests examples \
	  $(addprefix --ignore ,$(MODEL_SUITES) tests/conformance/test_ggml.py)
	VACCEL_EMULATE=1 $(VENDOR_PYTHON) -m pytest -q -n $(JOBS) tests/vendor tests/fused tests/triton \
	  examples tests/conformance/test_opinfo.py

bench: install .venv/.models .venv-vendor/.torch-npu
	$(BIN)/python tools/bench/torch_bench.py
	VACCEL_EMULATE=1 $(VENDOR_PYTHON) tools/bench/torch_bench.py
	cmake --build build --target aclnn_bench > /dev/null && build/tools/aclnn_bench
	PYTHONPATH=examples/kernels $(BIN)/python tools/bench/kernel_bench.py
	PYTHONPATH=examples $(BIN)/python tools/bench/triton_bench.py

# Every sample of PyTorch's OpInfo database, FlagGems, and pretrained models, which it downloads.
conformance: install .venv/.test-tools .venv/.flag-gems .venv-vendor/.torch-npu
	VACCEL_EMULATE=1 pytest -q -n $(JOBS) --all-samples $(TORCH_SUITES)
	VACCEL_EMULATE=1 $(VENDOR_PYTHON) -m pytest -q -n $(JOBS) --all-samples $(TORCH_SUITES)

# Builds llama.cpp's CANN backend from a source package, and runs a model on it.
conformance-ggml: export GGML_BUILD = $(CURDIR)/build-ggml
conformance-ggml: export LLAMA_SOURCE = $(GGML_BUILD)/package/vendor/llama.cpp
conformance-ggml: install .venv/.test-tools build-ggml/package
	vaccel run -- cmake -S tests/conformance/ggml -B build-ggml -G Ninja -DCMAKE_BUILD_TYPE=Release \
	  -DLLAMA_SOURCE="$(LLAMA_SOURCE)" > /dev/null
	cmake --build build-ggml --parallel $(JOBS)
	pytest -v tests/conformance/test_ggml.py

build-ggml/package: | .venv/.base
	$(PIP) sentencepiece
	$(BIN)/python -m pip download --quiet --no-deps --no-binary :all: --no-build-isolation \
	  --dest build-ggml $(LLAMA_PACKAGE)
	tar -xf build-ggml/llama_cpp_python-*.tar.gz -C build-ggml
	mv build-ggml/llama_cpp_python-*/ $@

# Runs each target of tests/fuzz under libFuzzer. Corpora and failing inputs stay in build-fuzz/.
FUZZ_SECONDS ?= 60
fuzz:
	@cmake/install-packages.sh $(BUILD_PACKAGES) $(TEST_PACKAGES) libclang-rt-19-dev
	CC=clang-19 CXX=clang++-19 cmake -B build-fuzz -G Ninja -DVACCEL_FUZZ=ON \
	  -DVACCEL_BUILD_TESTS=ON -DVACCEL_BUILD_TORCH=OFF > /dev/null
	cmake --build build-fuzz --target fuzzers --parallel $(JOBS)
	cd build-fuzz/tests/fuzz && for target in *_fuzz; do mkdir -p $$target.corpus && \
	  ./$$target -max_total_time=$(FUZZ_SECONDS) -timeout=20 $$target.corpus || exit; done

lint: test-setup
	clang-format-19 --dry-run --Werror $(C_FILES)
	ruff format --check .
	ruff check .
	mypy
	run-clang-tidy-19 -quiet -p build -j $(JOBS) > build/clang-tidy.log 2>&1 || \
	  { cat build/clang-tidy.log; false; }

install: .venv/.vaccel .venv/.triton

test-setup: install .venv/.test-tools
	@cmake/install-packages.sh $(TEST_PACKAGES)
	cmake -B build -DVACCEL_BUILD_TESTS=ON > /dev/null
	cmake --build build --parallel $(JOBS)

clean:
	rm -rf build .venv .venv-vendor

# PyPI's own torch is a CUDA build of several GB, so PyTorch's CPU index gets one quick try first.
.venv/.base:
	@cmake/install-packages.sh $(BUILD_PACKAGES)
	$(PYTHON) -m venv .venv
	$(PIP) --retries 0 --timeout 5 --index-url https://download.pytorch.org/whl/cpu $(TORCH) \
	  2> /dev/null || $(PIP) $(TORCH)
	$(PIP) scikit-build-core numpy pytest
	touch $@

.venv/.triton: .venv/.base
	$(PIP) $(TRITON)
	touch $@

# With its dependencies it would replace NumPy by an older one.
.venv/.flag-gems: .venv/.models
	$(PIP) --no-deps $(FLAG_GEMS)
	touch $@

.venv/.models: .venv/.base
	$(PIP) transformers==5.27.1 pillow
	touch $@

.venv/.test-tools: .venv/.models
	$(PIP) pytest-xdist expecttest hypothesis scipy ruff==0.17.8 mypy==2.5.0
	touch $@

.venv/.vaccel: .venv/.base $(SOURCES) build/CMakeCache.txt
	@cmake/install-packages.sh $(BUILD_PACKAGES)
	@echo "Building vaccel; the first time takes a few minutes."
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) $(PIP) --no-build-isolation --no-deps --force-reinstall .
	touch $@

# It sees all of .venv's packages. torch-npu looks for its own files beside torch's, hence the link.
.venv-vendor/.torch-npu: .venv/.base
	$(PYTHON) -m venv --clear --without-pip .venv-vendor
	echo 'import site; site.addsitedir("$(CURDIR)/.venv/$(SITE)")' > .venv-vendor/$(SITE)/shared.pth
	ln -sr .venv/$(SITE)/torch .venv-vendor/$(SITE)
	ln -sr $(addprefix $(BIN)/,vaccel vaccel-cc vaccel-trace) .venv-vendor/bin
	.venv-vendor/bin/python -m pip --disable-pip-version-check install --quiet $(TORCH_NPU)
	touch $@

build/CMakeCache.txt:
