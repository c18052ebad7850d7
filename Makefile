PYTHON ?= python3
CORES ?= 8
export PATH := $(CURDIR)/.venv/bin:$(PATH)
READY := .venv/.ready

.PHONY: setup run lint test compile-umap compile-learners test-slow benchmark docs

setup: $(READY)

# uv installs many times sooner than pip. Without bytecode, every job would start slowly.
$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --constraint constraints.txt uv
	.venv/bin/uv pip install --quiet --python .venv --compile-bytecode --constraint constraints.txt \
		--editable '.[dev,slurm,benchmarks]'
	.venv/bin/python -m compileall -q src
	echo 'import os; os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")' \
		> "$$(.venv/bin/python -c 'import site; print(site.getsitepackages()[0])')/no-mlflow-telemetry.pth"
	touch $@

run: $(READY)
	@.venv/bin/python -m slicewise.cli.progress --cores $(CORES)

lint: $(READY)
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/snakefmt --check Snakefile rules
	.venv/bin/mypy

# numba's caches are filled first, since several processes must not fill the same one at once.
test: $(READY)
	$(MAKE) --jobs 2 compile-umap lint compile-learners
	.venv/bin/pytest --numprocesses auto --dist loadgroup

compile-umap: $(READY)
	.venv/bin/python -c "import slicewise; slicewise.UMAPEmbedding().warm_up(100)"

compile-learners: $(READY)
	.venv/bin/python -c "from slicewise.workflow.warming import warm_up; warm_up()"

test-slow: $(READY)
	.venv/bin/pytest -m slow

benchmark: $(READY)
	.venv/bin/uv pip install --quiet --python .venv --constraint constraints.txt --editable '.[peers,cnn]'
	.venv/bin/python -m benchmarks $(ONLY)

docs: $(READY)
	.venv/bin/python docs/make_config_reference.py > docs/config.md
