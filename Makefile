BIN := .venv/bin
# uv installs torch, which the tests need, several times faster than pip.
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python
# A file's tests stay on one worker, so that its fixtures are made once.
PYTEST := pytest --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: demo docs test test-installs reproduce

# Segments a sample, trains on another, and judges pairs with the bundled model.
demo: .venv/installed
	$(BIN)/edusim segment data/notes.txt
	$(BIN)/edusim train-pi data/pairs.tsv --output build/demo-model
	$(BIN)/edusim predict data/new-pairs.tsv
	$(BIN)/edusim compare "Peter usually goes to the cinema." "Peter never goes to the cinema."

# Sphinx's cache would hide the warnings of unchanged pages, so each build starts without it.
docs: .venv/installed-dev
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs . build/docs

test: .venv/installed-dev docs
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/$(PYTEST)

test-installs:
	.ci/installs

# The paper's tables in docs/results.md. A corpus that is not in EDUSIM_DATA or the cache is downloaded.
reproduce: .venv/installed
	$(BIN)/edusim data fetch pan mrpc
	$(BIN)/python experiments/classifiers.py pan
	$(BIN)/python experiments/pan_metrics.py
	$(BIN)/python experiments/pan_edus.py
	$(BIN)/python experiments/pan_errors.py
	$(BIN)/python experiments/classifiers.py mrpc

# Without --clear, an environment of another Python version would keep its interpreter.
.venv/installed: setup.cfg .python-version
	python=$$(.ci/find-python) && "$$python" -m venv --clear .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv
	$(INSTALL) --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) --editable '.[dev]'
	touch $@
