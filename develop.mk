# What only the dqmill repository needs: its environment, tests, linters and benchmarks.

.PHONY: test test-all lint bench
WITHOUT_RULES += test test-all lint bench
ENSURE_VENV = [ $(TOOLS).venv/installed -nt $(TOOLS)requirements.txt ] || sh $(TOOLS)scripts/create_venv.sh >&2 || exit 2

define MORE_HELP

make test           run the quick tests
make test-all       run every test, the slow ones too
make lint           run ruff, mypy and import-linter
make bench          time dqmill beside its peers
endef

test:
	@$(FIND_PYTHON); "$$python" -m pytest -n auto --dist loadgroup -m "not slow"

test-all:
	@$(FIND_PYTHON); "$$python" -m pytest -n auto --dist loadgroup

lint:
	@$(FIND_PYTHON); set -e; \
	"$$python" -m ruff check .; \
	"$$python" -m ruff format --check .; \
	"$$python" -m mypy; \
	"$$python" -c "from importlinter.cli import lint_imports_command as run; run()"

bench:
	@$(FIND_PYTHON); set -e; for benchmark in benchmarks/bench_*.py; do "$$python" $$benchmark; done
