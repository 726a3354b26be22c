PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
SOURCE ?= demo
DM_DATA ?= ../shared/data
# The peers need environments of their own. MediaPipe is also the landmarks' teacher.
PEER_PYTHON ?= python3.11
# This one takes days without a GPU. `default` and `heads` suit a CPU.
FUSED_RECIPE ?= taught

export DM_DATA
BIN := .venv/bin
VENV := .venv/$(shell $(PYTHON) -c "import sys; print(sys.implementation.cache_tag)")
PEER := .venv-mediapipe/bin/python
FER := .venv-fer/bin/python
ARM := build/arm/python
# Training and the browser are not for a board, and an emulator is too slow to keep a camera's time.
ARM_TESTS ?= tests/bench tests/expression tests/face tests/state tests/test_config.py \
	tests/test_checked.py tests/test_model_file.py tests/test_monitor.py tests/messages/test_sockets.py
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
HELD_OUT = $(shell $(BIN)/python -m recipes.held_out)
EMOTION_DATA = "$(DM_DATA)/fer2013" "$(DM_DATA)/kmu-fed" "$(DM_DATA)/pointing04" $(HELD_OUT)

.PHONY: demo test test-vm test-arm lint speed peers soak accuracy models
.DELETE_ON_ERROR:

demo: .venv/base
	@folder=$$(mktemp -d); endpoint=ipc://$$folder/demo.sock; \
	$(BIN)/driver-monitor watch --endpoint $$endpoint --until-stopped & watcher=$$!; \
	trap 'kill $$watcher 2>/dev/null; rm -r $$folder' EXIT; trap 'exit 130' INT TERM; \
	$(BIN)/driver-monitor run --source "$$SOURCE" --endpoint $$endpoint >/dev/null
demo: export SOURCE := $(SOURCE)

# Each worker has a core, so a pool of threads would only spin.
test: .venv/dev
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist worksteal

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --num-workers 2

test-vm:
	deploy/vm/run.sh

test-arm: .venv/dev
	tests/arm/prepare.sh build/arm
	$(BIN)/python -m benchmarks.portability record build/arm/answers.npz
	$(ARM) -m benchmarks.portability compare build/arm/answers.npz
	DM_DATA=none $(ARM) -m pytest --timeout 900 $(ARM_TESTS)

speed: .venv/dev .venv-mediapipe/ready
	$(BIN)/python -m benchmarks.speed "$(DM_DATA)" $(PEER)
	$(BIN)/python -m benchmarks.footprint "$(DM_DATA)"
	$(BIN)/python -m benchmarks.returning "$(DM_DATA)"
	$(BIN)/python -m benchmarks.length

peers: .venv/dev .venv-mediapipe/ready .venv-fer/ready
	$(BIN)/python -m benchmarks.peers "$(DM_DATA)" $(PEER) $(FER) docs/peers.png

soak: .venv/dev
	$(BIN)/python -m benchmarks.soak

accuracy: .venv/dev build/state
	$(BIN)/python -m benchmarks.faces "$(DM_DATA)"
	$(BIN)/python -m benchmarks.eyes "$(DM_DATA)" build/state/test
	$(BIN)/python -m benchmarks.pose "$(DM_DATA)"
	$(BIN)/python -m benchmarks.swaps "$(DM_DATA)"
	$(BIN)/python -m benchmarks.following "$(DM_DATA)"
	$(BIN)/python -m benchmarks.calm "$(DM_DATA)"
	$(BIN)/python -m benchmarks.labels "$(DM_DATA)"
	$(BIN)/python -m benchmarks.classifiers "$(DM_DATA)"
	$(BIN)/driver-monitor evaluate "$(DM_DATA)/genki4k" --classifier histogram --folds 4 --split frames

models: .venv/dev .venv-mediapipe/ready build/state
	rm -rf build/faces build/backgrounds
	$(BIN)/python -m recipes.detector models/detector.svm
	$(PEER) -m recipes.label_faces "$(DM_DATA)" build/faces
	$(BIN)/python -m recipes.backgrounds build/faces build/backgrounds
	$(BIN)/driver-monitor train landmarks build/faces/train --output models/landmarks.dat
	$(BIN)/driver-monitor train follower build/faces/train --output models/follower.npz
	$(BIN)/driver-monitor train verifier build/faces/train build/backgrounds \
		--output models/verifier.npz
	$(BIN)/driver-monitor train eyes build/state/train build/state/validation --output models/eyes.npz
	$(BIN)/driver-monitor train pose build/state/heads.csv --output models/pose.npz
	for model in wrf.npz histogram.npz ccnn-svm.onnx glfcnn-svm.onnx; do \
		$(BIN)/driver-monitor train $${model%.*} $(EMOTION_DATA) --output models/$$model || exit; \
	done
	$(BIN)/driver-monitor train fused $(EMOTION_DATA) --recipe $(FUSED_RECIPE) --output models/fused.onnx

build/state: | .venv/dev
	rm -rf $@.part
	$(BIN)/python -m recipes.split_state_data "$(DM_DATA)" $@.part
	mv $@.part $@

# An environment of another Python would keep its old interpreter.
$(VENV):
	$(PYTHON) -m venv --clear .venv
	@touch $@

.venv/base: $(VENV) pyproject.toml constraints.txt
	$(INSTALL) .
	@touch $@

.venv/dev: .venv/base
	$(INSTALL) '.[dev]'
	@touch $@

.venv-mediapipe/ready:
	$(PEER_PYTHON) -m venv .venv-mediapipe
	$(PEER) -m pip install --quiet mediapipe==0.10.21
	@touch $@

# Without its optional detector, which would bring several gigabytes of CUDA.
.venv-fer/ready:
	$(PEER_PYTHON) -m venv .venv-fer
	$(FER) -m pip install --quiet tensorflow-cpu 'opencv-contrib-python-headless<5' pillow requests \
		'setuptools<81'
	$(FER) -m pip install --quiet --no-deps fer==25.10.3
	@touch $@
