PYTHON ?= python3
BIN := .venv/bin
APP := .venv/.app
READY := .venv/.ready

.PHONY: run test lint

run: $(APP)
	$(BIN)/streamlit run app.py

# Files keep their order, so the slow browser tests start first and both processes end together.
test: $(READY)
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# torch comes first, or pip would take the newest one, with CUDA.
$(APP): pyproject.toml
	@echo "Setting up HyperTab in .venv. It needs about 2 GB of disk, and a few minutes the first time."
	$(PYTHON) -m venv .venv
	sh install-torch.sh $(BIN)/pip
	$(BIN)/pip install --editable .
	touch $@

$(READY): $(APP)
	$(BIN)/pip install --editable ".[dev]"
	touch $@
