# Every target sets up .venv first, with no more in it than the target needs.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt

.PHONY: demo test lint encoder dashboards bench clean

# At a terminal its page stays open. In a script it ends.
demo: .venv/run
	if test -t 1; then $(BIN)/twin demo --out build/demo; else $(BIN)/twin demo --out build/demo --seconds 30; fi

# These run against the clock, and so alone. The others share the cores.
TIMED := test/ros test/loop test/tools/test_demo.py test/test_wheel.py
test: .venv/dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(addprefix --ignore=,$(TIMED))
	$(BIN)/pytest $(TIMED)

lint: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

encoder: .venv/dev
	$(BIN)/python -m twin_node.tools.training

dashboards: .venv/dev
	$(BIN)/python -m dashboards.generator

# Several hours, most of them in all_day. Those that need measured data or a server are run by name.
SPEED := live replay long_log bags actuator writes many_joints controller live_twin compensate fleet_ranking charts
EVIDENCE := corrections offsets sag by_hand sparing legs quadruped backlash encoder encoder_step encoder_robots policy vibration vibration_files sensor_clock remaining_life all_day soak kills
bench: .venv/dev
	set -e; for name in $(or $(ONLY),$(SPEED) $(EVIDENCE)); do \
	    echo "== $$name"; OPENBLAS_NUM_THREADS=1 $(BIN)/python benchmarks/$$name.py; \
	done

clean:
	rm -rf .venv build dist *.egg-info twin_node/live/*.so

.venv/run: setup.py constraints.txt twin_node/live/*.cpp include/twin_node/compensation/*.hpp
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) --editable '.[ros]'
	$(BIN)/python -m compileall -q twin_node  # As pip does for a wheel.
	touch $@

.venv/dev: .venv/run
	$(INSTALL) --editable '.[ros,listen,train,vibration,dev]'
	touch $@
