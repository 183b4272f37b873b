PYTHON ?= python3
BIN := .venv/bin
PROTOC := $(BIN)/python -m grpc_tools.protoc -Iproto proto/phasetrack/v1/*.proto

.PHONY: setup demo test test-cluster test-install lint stubs bench

setup: .venv/ready

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

demo: setup
	$(BIN)/phasetrack demo

test: setup
	$(BIN)/python -m tests.warm
	$(BIN)/pytest --numprocesses 2 --dist loadfile

test-cluster: setup
	$(BIN)/python -m pip install --quiet --editable '.[cluster]'
	$(BIN)/python -m tests.warm
	CI=true tests/cluster/isolated.sh $(BIN)/pytest tests/store tests/cluster

test-install:
	tests/install.sh

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint proto
	fresh=$$(mktemp -d) && $(PROTOC) --python_out=$$fresh --pyi_out=$$fresh --grpc_python_out=$$fresh \
		&& diff -r -x __init__.py -x __pycache__ $$fresh/phasetrack/v1 client/src/phasetrack/v1 && rm -r $$fresh

stubs: setup
	$(PROTOC) --python_out=client/src --pyi_out=client/src --grpc_python_out=client/src

bench: setup
	$(BIN)/python -m pip install --quiet --editable '.[bench]'
	$(BIN)/python -m tests.benchmarks.speed
