#!/usr/bin/env bash
# Installs, upgrades and removes the service on Debian, Raspberry Pi OS and Jetson Linux.
set -euo pipefail

usage() {
    cat <<'TEXT'
Usage: deploy/install.sh install [--camera usb|pi|jetson] [--allow tcp|cuda] [OPTIONS]
       deploy/install.sh bundle FOLDER [OPTIONS]
       deploy/install.sh remove [--purge]

install   Installs or upgrades. It keeps the settings and the drop-ins that are there.
bundle    Gathers all that install needs into FOLDER, for a board without a network.
          There, run FOLDER/deploy/install.sh install.
remove    Removes the program and the unit. --purge also removes the settings and the user.

--camera  Which settings to start from, and the drop-in that they need.  [default: usb]
--allow   A drop-in that loosens the unit. It may be repeated.
--python  The interpreter, 3.10 or newer.  [default: python3]
--add     One more package or wheel, such as onnxruntime. It may be repeated.

Example: sudo deploy/install.sh install --camera pi
TEXT
}

here=$(cd "$(dirname "$0")/.." && pwd)
name=driver-monitor
program=/opt/$name
settings=/etc/$name/settings.toml
unit=/etc/systemd/system/$name.service
users=/etc/sysusers.d/$name.conf
link=/usr/local/bin/$name

fail() {
    echo "install.sh: $1" >&2
    exit "${2:-2}"
}

# In a chroot, as when a board's image is built, the service is only enabled.
if_booted() {
    if [ -d /run/systemd/system ]; then systemctl "$@"; fi
}

check_python() {
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null ||
        fail "$python is not Python 3.10 or newer: name one with --python (see docs/install.md)"
}

# Builds this checkout's wheel, and fetches those that it needs. With pip's own among them, the
# board needs no pip.
gather_wheels() {
    [ -f "$here/pyproject.toml" ] || fail "$here is not a checkout: make the bundle in one"
    "$python" -m venv "$scratch/builder" >/dev/null ||
        fail "$python cannot make an environment: run apt-get install python3-venv" 1
    "$scratch/builder/bin/pip" wheel --quiet --disable-pip-version-check --prefer-binary \
        --constraint "$here/constraints.txt" --wheel-dir "$1" pip "$here" "${added[@]}"
}

bundle() {
    [ -n "$folder" ] || fail "bundle needs a FOLDER: give a new one"
    [ -z "$(ls -A "$folder" 2>/dev/null)" ] || fail "$folder is not empty: give a new FOLDER"
    check_python
    gather_wheels "$scratch/wheels"
    mkdir -p "$folder/deploy"
    cp -r "$scratch/wheels" "$here/systemd" "$here/docs" "$folder/"
    cp -r "$here/deploy/install.sh" "$here/deploy/settings" "$folder/deploy/"
    echo "Copy $folder to the board, and run its deploy/install.sh install there."
}

# The release is made and tried beside the running one, so a failure changes nothing.
make_release() {
    local wheels=$here/wheels
    if [ ! -d "$wheels" ]; then
        wheels=$scratch/wheels
        gather_wheels "$wheels"
    elif [ ${#added[@]} != 0 ]; then
        fail "a bundle is fixed: give --add when you make it"
    fi
    mkdir -p "$program"
    release=$(mktemp -d "$program/release.XXXXXX")
    chmod 755 "$release"
    "$python" -m venv --without-pip "$release"
    local pip=("$wheels"/pip-*.whl)
    "$release/bin/python" "${pip[0]}/pip" --isolated install --quiet --no-index \
        --no-compile --no-cache-dir --disable-pip-version-check "$wheels"/*.whl ||
        fail "the wheels do not install: make the bundle with this board's Python and processor" 1
    # The service cannot write bytecode, and would compile everything at each start.
    "$release/bin/python" -m compileall -q -x '/(tests?|pip)/' "$release/lib"
}

# As the service's user, who may be unable to read a model, or a Python in someone's home.
try_release() {
    setpriv --reuid=$name --regid=$name --init-groups "$release/bin/python" -I - "$1" <<'PYTHON' ||
import sys
from pathlib import Path

from driver_monitor import Monitor, MonitorError, load_settings

try:
    Monitor(load_settings(Path(sys.argv[1]))).self_test()
except MonitorError as error:
    sys.exit(str(error))
PYTHON
        fail "the new release does not work with $1, so it was not put in place" 1
}

# A power cut leaves the old file or the new one, and never a part.
put() {
    install -D -m 644 "$1" "$2.new"
    sync "$2.new"
    mv "$2.new" "$2"
}

install_service() {
    check_python
    [ -f "$here/deploy/settings/$camera.toml" ] || fail "no camera $camera: use usb, pi or jetson"
    [ "$camera" = usb ] || allowed+=("$camera-camera")
    for drop_in in "${allowed[@]}"; do
        [ -f "$here/systemd/drop-ins/$drop_in.conf" ] || fail "cannot allow $drop_in: use tcp or cuda"
    done

    make_release
    put "$here/systemd/$name.sysusers" "$users"
    systemd-sysusers "$users"
    if [ -e "$settings" ]; then
        echo "Keeping $settings."
    else
        put "$here/deploy/settings/$camera.toml" "$settings"
    fi
    try_release "$settings"

    sync --file-system "$release"
    ln -sfn "$release" "$program/next"
    mv -T "$program/next" "$program/current"
    ln -sfn "$program/current/bin/$name" "$link"
    put "$here/systemd/$name.service" "$unit"
    for path in "$here"/systemd/drop-ins/*.conf; do
        drop_in=$(basename "$path" .conf)
        if [[ -e $unit.d/$drop_in.conf || " ${allowed[*]} " == *" $drop_in "* ]]; then
            put "$path" "$unit.d/$drop_in.conf"
        fi
    done
    systemctl enable --quiet $name
    sync
    if_booted daemon-reload
    if_booted restart $name || fail "the service does not start: read journalctl -u $name" 1
    find "$program" -maxdepth 1 -name 'release.*' ! -path "$release" -exec rm -rf {} +
    echo "Installed. Check it with: sudo $name doctor"
    echo "To let a user subscribe: sudo usermod -aG $name USER"
}

remove_service() {
    if [ -e "$unit" ]; then
        if_booted stop $name
        systemctl disable --quiet $name
    fi
    rm -rf "$program" "$unit" "$link" "/run/$name" "/var/cache/$name"
    if $purge; then
        rm -rf "/etc/${name:?}" "$unit.d" "$users"
        if getent passwd $name >/dev/null; then userdel $name; fi
        if getent group $name >/dev/null; then groupdel $name; fi
    else
        echo "Keeping /etc/$name, the drop-ins and the user. --purge removes them."
    fi
    if_booted daemon-reload
}

tidy() {
    rm -rf "$scratch"
    if [ -n "$release" ] && [ "$(readlink "$program/current")" != "$release" ]; then
        rm -rf "$release"
    fi
}

action='' folder='' release='' python=python3 camera=usb purge=false allowed=() added=()
while [ $# != 0 ]; do
    case $1 in
    --camera | --allow | --python | --add)
        [ $# -ge 2 ] || fail "$1 needs a value: see --help"
        case $1 in
        --camera) camera=$2 ;;
        --allow) allowed+=("$2") ;;
        --python) python=$2 ;;
        --add) added+=("$2") ;;
        esac
        shift
        ;;
    --purge) purge=true ;;
    -h | --help) usage && exit ;;
    -*) fail "there is no option $1: see --help" ;;
    *)
        if [ -z "$action" ]; then
            action=$1
        elif [ "$action" = bundle ] && [ -z "$folder" ]; then
            folder=$1
        else
            fail "$1 is one word too many: see --help"
        fi
        ;;
    esac
    shift
done

case $action in
bundle) ;;
install | remove) [ "$(id -u)" = 0 ] || fail "$action needs root: run it with sudo" ;;
*) usage >&2 && exit 2 ;;
esac
umask 022
scratch=$(mktemp -d)
trap tidy EXIT
case $action in
bundle) bundle ;;
install) install_service ;;
remove) remove_service ;;
esac
