# shellcheck shell=bash
# Installs the Debian packages that scripts/packages/ lists, on this machine or into a sysroot.
# Source it from the repository's root.

# Debian's own interpreter is the one that sees Debian's Python packages.
PYTHON=/usr/bin/python3
[[ -x $PYTHON ]] || PYTHON=python3

on_arm() { [[ $(uname -m) == arm* || $(uname -m) == aarch64 ]]; }

# listed LIST...: the packages in those lists.
listed() {
    local list
    for list in "$@"; do sed 's/#.*//' "scripts/packages/$list.txt" || exit; done | xargs -n1 | sort -u
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# need LIST...: installs what is missing. Without apt, it says what this system must provide.
need() {
    local package packages missing=()
    packages=$(listed "$@")
    if ! command -v apt-get >/dev/null; then
        echo "This system has no apt, so nothing is installed. CMake names any library that is" \
            "missing. The Debian names of all that is needed: $(listed "$@" | xargs)" >&2
        return
    fi
    for package in $packages; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}" >&2
    # Debian would start these servers at once and at every boot. The tests start their own.
    for package in mosquitto prometheus; do
        if [[ " ${missing[*]} " == *" $package "* ]] && command -v systemctl >/dev/null; then
            as_root systemctl mask "$package.service" >&2
        fi
    done
    as_root apt-get update -qq >&2
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        -o DPkg::Lock::Timeout=300 "${missing[@]}" </dev/null >&2
}

# need_sysroot armv7|aarch64 LIST...: unpacks those lists into build/sysroot-ARCH.
need_sysroot() {
    local root=build/sysroot-$1 debian_arch=armhf suite wanted
    [[ $1 == aarch64 ]] && debian_arch=arm64
    shift
    if ! command -v apt-get >/dev/null; then
        echo "A cross build needs Debian's apt to make $root. Build on the board instead." >&2
        return 1
    fi
    mapfile -t wanted < <(listed sysroot "$@")
    if [[ -e $root/packages ]] && ! listed sysroot "$@" | grep -qvxFf "$root/packages"; then
        return
    fi
    # The sysroot is of this system's release, so that it matches the cross compiler's libstdc++.
    suite=${DEBIAN_SUITE:-$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)}
    [[ -n $(apt-get indextargets 'Label: Debian') ]] || as_root apt-get update -qq >&2
    echo "Unpacking Debian $suite for $debian_arch into $root" >&2
    toolchains/mksysroot "$debian_arch" "$suite" "$root" "${wanted[@]}" >&2
    printf '%s\n' "${wanted[@]}" >>"$root/packages"
}

# need_for_build PRESET: all that it takes to build the program with that preset.
need_for_build() {
    need tools libraries
    if [[ $1 == armv7 || $1 == aarch64 ]]; then
        need "cross-$1"
        need_sysroot "$1" libraries
    fi
}

# One compiler per core, but no more than fit in memory: a board has four cores and 2 GiB.
build_jobs() {
    local cores fit
    cores=$(nproc)
    fit=$(awk '/^MemTotal/ { print int($2 / 800000) }' /proc/meminfo)
    echo $((fit < 1 ? 1 : fit < cores ? fit : cores))
}
