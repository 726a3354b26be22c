#!/usr/bin/env bash
# Makes FOLDER/python: Debian's arm64 Python with the aarch64 wheels, run by qemu-user.
# Usage: tests/arm/prepare.sh FOLDER, as root, with the packages qemu-user and mmdebstrap.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/../..")
folder=$(realpath -m "$1")
mkdir -p "$folder"

if [ ! -d "$folder/root" ]; then
    mmdebstrap --quiet --variant=extract --architectures=arm64 --include=python3.11,libstdc++6 \
        bookworm "$folder/root" /etc/apt/sources.list.d/debian.sources
fi
# QEMU 7 shows the host's /proc/cpuinfo, on which onnxruntime crashes. A file here takes its place.
mkdir -p "$folder/root/proc"
for core in $(seq 0 $(($(nproc --all) - 1))); do
    printf '%s\t: %s\n' processor "$core" Features 'fp asimd crc32' 'CPU implementer' 0x41 \
        'CPU architecture' 8 'CPU variant' 0x0 'CPU part' 0xd08 'CPU revision' 3
    echo
done >"$folder/root/proc/cpuinfo"

# pip chooses among the constraints by the Python that it runs on.
python3 -m pip --python /usr/bin/python3.11 install --quiet --upgrade --target "$folder/site" \
    --only-binary=:all: --platform manylinux2014_aarch64 --platform manylinux_2_27_aarch64 \
    --platform manylinux_2_28_aarch64 --constraint "$checkout/constraints.txt" \
    "$checkout[onnx]" hypothesis joblib onnx pytest pytest-timeout scikit-image threadpoolctl
rm -r "$folder/site/driver_monitor" # The tests are of the checkout.

# It names itself as the interpreter, so the processes that the tests start are emulated too.
cat >"$folder/python" <<SCRIPT
#!/bin/sh
export PYTHONHOME="$folder/root/usr" PYTHONPATH="$checkout:$folder/site"
exec qemu-aarch64 -cpu cortex-a72 -L "$folder/root" -0 "\$0" "$folder/root/usr/bin/python3.11" "\$@"
SCRIPT
chmod +x "$folder/python"
