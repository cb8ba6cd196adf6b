# shellcheck shell=sh
set -eu
export SYSTEMD_PAGER=''
trap 'journalctl --quiet --lines 60 --unit "spectrad*"; sleep 1' EXIT

step() { echo "== $(cut -d' ' -f1 /proc/uptime) s: $1"; }

fail() {
    echo "FAILED: $1"
    exit 1
}

# property NAME [UNIT]
property() { systemctl show --value --property "$1" "${2:-spectrad.service}"; }

# is NAME VALUE [UNIT]
is() { [ "$(property "$1" "${3:-}")" = "$2" ]; }

expect() { "$@" || fail "$*"; }

refute() { if "$@"; then fail "not $*"; fi; }

eventually() {
    for _ in $(seq 300); do
        if "$@"; then return; fi
        sleep 1
    done
    fail "never $*"
}

# next_spectrum PIPELINE [ENDPOINT]: as JSON.
next_spectrum() {
    timeout 600 spectrad watch "${2:-tcp://127.0.0.1:5555}" --json --count 1 --topic "spectrum/$1/"
}

# publishes PIPELINE BINS [ENDPOINT]
publishes() { next_spectrum "$1" "${3:-}" | grep -Eq "\"bins\": ?$2\b"; }

# write_config FILE PIPELINE SOURCE PORT: a light load, since the processor is emulated.
write_config() {
    cat >"/etc/spectrad/$1" <<END
pipelines:
  - name: $2
    source: {$3}
    fft: {size: 64}
    outputs: [{type: zmq, bind: "tcp://127.0.0.1:$4"}]
END
}
