#!/usr/bin/env bash
# Boots Debian in QEMU, with no network, and runs guest.sh there against this checkout.
#
# Usage, as root on x86-64: deploy/vm/run.sh [FOLDER]
# It needs Debian's mmdebstrap, e2fsprogs and qemu-system-x86. FOLDER (build/vm) keeps the image.
set -euo pipefail

checkout=$(cd "$(dirname "$0")/../.." && pwd)
work=$(realpath -m "${1:-$checkout/build/vm}")
root=$work/root

build_image() {
    rm -rf "$root"
    # shellcheck disable=SC2016  # mmdebstrap gives each hook the root as $1.
    mmdebstrap --variant=apt \
        --include=systemd-sysv,udev,dbus,kmod,python3,v4l-utils,linux-image-amd64 \
        --setup-hook='mkdir -p "$1/etc/initramfs-tools/conf.d"' \
        --setup-hook='echo MODULES=list >"$1/etc/initramfs-tools/conf.d/small"' \
        --customize-hook='printf "virtio_pci\nvirtio_blk\next4\n" >>"$1/etc/initramfs-tools/modules"' \
        --customize-hook='chroot "$1" update-initramfs -u' \
        bookworm "$root"
    mke2fs -q -F -t ext4 -d "$root" "$work/debian.part" 3G
    # From here on the folder makes bundles. The guest has no pip, like a board without a network.
    cp /etc/hosts /etc/resolv.conf "$root/etc/"
    chroot "$root" sh -c 'apt-get update -qq && apt-get install -y -qq python3-venv'
    cp /etc/ssl/certs/ca-certificates.crt "$root/etc/ssl/certs/"
    mv "$work/debian.part" "$work/debian.img"
}

build_payload() {
    rm -rf "$root/checkout" "$root/payload"
    mkdir "$root/checkout"
    git -C "$checkout" ls-files -z --cached --others --exclude-standard |
        tar -C "$checkout" --null -T - -c | tar -C "$root/checkout" -x
    chroot "$root" env -u PYTHONPATH -u PIP_FIND_LINKS PATH=/usr/bin:/usr/sbin \
        /checkout/deploy/install.sh bundle /payload/bundle --add onnxruntime
    cp "$checkout"/deploy/vm/{guest.sh,checks.py} "$root/payload/"
    mke2fs -q -F -t ext4 -d "$root/payload" "$work/payload.img" 400M
}

boot() {
    local limit_s=$1 accelerator=$2 command_line=$3
    shift 3
    timeout --foreground "$limit_s" qemu-system-x86_64 -accel "$accelerator" -cpu max -m 1536 \
        -nodefaults -display none -no-reboot -serial stdio -kernel "$root/vmlinuz" \
        -append "console=ttyS0 panic=-1 $command_line" "$@" </dev/null
}

mkdir -p "$work"
[ -f "$work/debian.img" ] || build_image
build_payload

# Inside another virtual machine, KVM may open and then fail to run a guest. A kernel that gets as
# far as missing its disk shows that it works.
accelerator=tcg
if [[ $(boot 15 kvm '' 2>&1) == *'Unable to mount root'* ]]; then accelerator=kvm; fi
echo "Booting with $accelerator"

options='root=/dev/vda rw quiet systemd.show_status=0 systemd.default_timeout_start_sec=infinity'
options+=' systemd.mask=serial-getty@ttyS0.service systemd.wants=multi-user.target'
options+=" systemd.run=\"/bin/sh -c 'mount /dev/vdb /mnt && /mnt/guest.sh >/dev/ttyS0 2>&1'\""
options+=' systemd.run_success_action=poweroff systemd.run_failure_action=poweroff'
boot 3600 "$accelerator" "$options" -initrd "$root/initrd.img" -snapshot \
    -drive "file=$work/debian.img,format=raw,if=virtio" \
    -drive "file=$work/payload.img,format=raw,if=virtio" | tee "$work/console.log"
grep -q '^All checks passed' "$work/console.log"
