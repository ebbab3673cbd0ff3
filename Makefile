PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
export ORT_DISABLE_TELEMETRY := 1

.PHONY: demo test lint jar benchmark constraints

demo: $(READY)
	$(BIN)/shelfcast demo

# pytest starts the database servers, the browser and Maven itself.
test: lint
	$(BIN)/pytest -n 2 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

jar:
	mvn -q -B -f java/pom.xml -pl cli -am -DskipTests package
	mkdir -p dist && cp java/cli/target/shelfcast-cli.jar dist/

benchmark: $(READY) .venv-peers/.ready
	$(BIN)/python benchmarks/peers.py

constraints: $(READY)
	$(BIN)/uv pip compile -q --all-extras --universal --python-version 3.11 --no-header --no-annotate pyproject.toml -o constraints.txt

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q uv
	$(BIN)/uv pip install -q --python $(BIN)/python --compile-bytecode -c constraints.txt -e '.[train,dev]'
	touch $@

.venv-peers/.ready: | $(READY)
	$(PYTHON) -m venv .venv-peers
	$(BIN)/uv pip install -q --python .venv-peers/bin/python 'autogluon.tabular[lightgbm,catboost,xgboost,fastai]' pyarrow tensorflow
	touch $@
