#!/bin/sh
# The life of the portable archive, on a system that is too old for the plain program.
# shellcheck source=tests/packaging/guest/common.sh
. ./common.sh
ldconfig

step 'The system lacks what the program needs'
ldconfig -p | refute grep -E 'lib(zmq|yaml-cpp|spdlog|fmt)'
mkdir 'un packed'
tar -xf spectrad-*.tar.gz -C 'un packed' --strip-components=1
refute 'un packed/libexec/spectrad' --version

step 'It is ready once installed, and publishes'
'un packed/install'
expect is ActiveState active
expect is UnitFileState enabled
expect publishes demo 2048
expect test "$(cat "/proc/$(property MainPID)/comm")" = spectrad

step 'It reaches rtl_tcp by a host name'
{ printf 'RTL0\0\0\0\5\0\0\0\35' && while head -c 262144 /dev/urandom; do sleep 0.5; done; } |
    busybox nc -l -p 1234 >/dev/null &
write_config spectrad.yaml stick \
    'type: rtl_tcp, address: "localhost:1234", sample_rate: 250k, center_frequency: 100M' 5555
systemctl reload spectrad
expect publishes stick 64

step "It runs a recording, and its probe loads the system's OpenCL library inside the unit"
cp recording.yaml /etc/spectrad/
systemctl stop spectrad
systemctl start spectrad@recording
echo "SPECTRUM $(next_spectrum recording tcp://127.0.0.1:5556)"
# PoCL names its device pthread-CPU. Being no GPU, it is listed and passed over.
journalctl --unit spectrad@recording | expect grep 'no GPU: .*pthread'

step 'An upgrade keeps the config, and adapts the units to an old systemd'
# shellcheck disable=SC2016
printf '#!/bin/sh\n[ "$1" = --version ] && echo systemd 232 || exec /bin/systemctl "$@"\n' \
    >/usr/local/bin/systemctl
chmod +x /usr/local/bin/systemctl
echo mine >/opt/spectrad/lib/driver.so
'un packed/install'
expect grep -q stick /etc/spectrad/spectrad.yaml
# Version 232 skips these lines.
sed -Ei '/^(State|Cache)Directory/d' /usr/local/lib/systemd/system/spectrad@.service
mkdir /etc/systemd/system/spectrad@old.service.d
printf '[Service]\nExecStart=\nType=oneshot\nExecStart=%s\n' \
    '/bin/touch /var/lib/spectrad-old/written /var/cache/spectrad-old/written' \
    >/etc/systemd/system/spectrad@old.service.d/write.conf
systemctl daemon-reload
systemctl start spectrad@old
expect test "$(stat -c %U /var/cache/spectrad-old/written)" = spectrad
rm -r /etc/systemd/system/spectrad@old.service.d

step 'The uninstaller stops it, and leaves only configs and state'
expect is ActiveState active
/opt/spectrad/uninstall
expect is ActiveState inactive
expect test "$(find /opt/spectrad ! -type d)" = /opt/spectrad/lib/driver.so
rm -r /opt/spectrad
left=$(busybox find /etc /opt /usr/local /var/cache -name '*spectrad*' ! -path '/etc/spectrad*')
expect test -z "$left"
expect grep -q stick /etc/spectrad/spectrad.yaml
step 'ALL PASSED'
