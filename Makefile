PYTHON ?= python3
BIN := .venv/bin
UV := .venv-uv/bin/uv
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
	$(BIN)/python benchmarks/weekly.py

constraints: $(UV)
	$(UV) pip compile -q --all-extras --universal --upgrade --no-header --no-annotate pyproject.toml -o constraints.txt

# uv gets the Python of .python-version, whichever one `python3` is. From outside the checkout, pyenv ignores that file.
$(UV):
	cd / && $(PYTHON) -m venv $(CURDIR)/.venv-uv
	.venv-uv/bin/pip install -q uv

$(READY): pyproject.toml constraints.txt .python-version | $(UV)
	$(UV) venv -q --clear .venv
	$(UV) pip install -q --python $(BIN)/python --compile-bytecode -c constraints.txt --all-extras -r pyproject.toml -e .
	touch $@

# AutoGluon's forecasting packages have no build for Python 3.14.
.venv-peers/.ready: | $(UV)
	$(UV) venv -q --clear --python 3.13 .venv-peers
	$(UV) pip install -q --python .venv-peers/bin/python 'autogluon.tabular[lightgbm,catboost,xgboost,fastai]' autogluon.timeseries pyarrow tensorflow
	touch $@
