#!/usr/bin/env bash
# Runs inside the virtual machine: install from the bundle, check the service, upgrade, remove.
set -euo pipefail
trap 'echo "Failed at line $LINENO: $BASH_COMMAND"; journalctl -n 30 --no-pager -u driver-monitor' ERR

installer=/mnt/bundle/deploy/install.sh
settings=/etc/driver-monitor/settings.toml
step() { echo "[$SECONDS s] $1"; }

# Without KVM, a search for small faces can outlast the unit's watchdog.
if [ "$(systemd-detect-virt)" = qemu ]; then
    printf '[Service]\nEnvironment=DM_FACE__MIN_SIZE=0.6\n' |
        install -D -m 644 /dev/stdin /run/systemd/system/driver-monitor.service.d/emulated.conf
fi

step 'Installing, with no network, no pip and no camera'
$installer install
systemctl is-enabled driver-monitor

step 'Verifying the unit'
test -z "$(systemd-analyze verify --man=no driver-monitor.service 2>&1 | tee /dev/stderr)"
systemd-analyze security --threshold=20 driver-monitor.service | tail -1

step 'Checking the service'
/opt/driver-monitor/current/bin/python -u /mnt/checks.py

step 'Upgrading with settings that do not load, which must change nothing'
echo '# The owner wrote this.' >>$settings
cp $settings /tmp/settings.toml
old=$(readlink /opt/driver-monitor/current)
echo 'rotation = 90' >>$settings
if $installer install; then false; fi
test "$(echo /opt/driver-monitor/release.*)" = "$old"
systemctl is-active driver-monitor

step 'Upgrading'
cp /tmp/settings.toml $settings
$installer install --allow tcp
cmp $settings /tmp/settings.toml
test ! -e "$old"
test -e /etc/systemd/system/driver-monitor.service.d/tcp.conf
driver-monitor doctor

step 'Removing'
$installer remove
test ! -e /opt/driver-monitor
test ! -e /run/driver-monitor
test "$(systemctl show --value -p LoadState,ActiveState driver-monitor | xargs)" = 'not-found inactive'
cmp $settings /tmp/settings.toml
$installer remove --purge
test ! -e /etc/driver-monitor
test -z "$(getent passwd driver-monitor)$(getent group driver-monitor)"

echo "All checks passed, in $SECONDS s"
