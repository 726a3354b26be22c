PYTHON ?= python3
SOURCE ?= demo
DM_DATA ?= ../shared/data
# MediaPipe 0.10.21, the speed peer and the landmarks' teacher, needs its own environment.
PEER_PYTHON ?= python3.11

export DM_DATA
BIN := .venv/bin
PEER := .venv-mediapipe/bin/python
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
HELD_OUT := --without 'pointing04 0[7-9]' --without 'pointing04 10'

.PHONY: demo test lint speed accuracy models
.DELETE_ON_ERROR:

demo: .venv/base
	@folder=$$(mktemp -d); endpoint=ipc://$$folder/demo.sock; \
	$(BIN)/driver-monitor watch --endpoint $$endpoint --until-stopped & watcher=$$!; \
	trap 'kill $$watcher 2>/dev/null; rm -r $$folder' EXIT; trap 'exit 130' INT TERM; \
	$(BIN)/driver-monitor run --source "$$SOURCE" --endpoint $$endpoint >/dev/null
demo: export SOURCE := $(SOURCE)

test: .venv/dev
	$(BIN)/python -m pytest

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

speed: .venv/dev .venv-mediapipe/ready
	$(BIN)/python -m benchmarks.speed "$(DM_DATA)" $(PEER)
	$(BIN)/python -m benchmarks.footprint "$(DM_DATA)"

accuracy: .venv/dev
	$(BIN)/python -m benchmarks.faces "$(DM_DATA)"
	$(BIN)/python -m benchmarks.calm "$(DM_DATA)"
	$(BIN)/python -m benchmarks.labels "$(DM_DATA)"
	$(BIN)/driver-monitor evaluate "$(DM_DATA)/fer2013"
	$(BIN)/driver-monitor evaluate "$(DM_DATA)/kmu-fed" --folds 4 $(HELD_OUT) \
		--also-train "$(DM_DATA)/fer2013" --also-train "$(DM_DATA)/pointing04"

models: .venv/dev .venv-mediapipe/ready
	rm -rf build/faces build/backgrounds
	$(BIN)/python -m recipes.detector models/detector.svm
	$(PEER) -m recipes.label_faces "$(DM_DATA)" build/faces
	$(BIN)/python -m recipes.backgrounds build/faces build/backgrounds
	$(BIN)/driver-monitor train landmarks build/faces/train --output models/landmarks.dat
	$(BIN)/driver-monitor train verifier build/faces/train build/backgrounds \
		--output models/verifier.npz
	$(BIN)/driver-monitor train wrf "$(DM_DATA)/fer2013" "$(DM_DATA)/kmu-fed" \
		"$(DM_DATA)/pointing04" $(HELD_OUT) --output models/wrf.npz

.venv/base: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) .
	@touch $@

.venv/dev: .venv/base
	$(INSTALL) '.[dev]'
	@touch $@

.venv-mediapipe/ready:
	$(PEER_PYTHON) -m venv .venv-mediapipe
	$(PEER) -m pip install --quiet mediapipe==0.10.21
	@touch $@
