#!/bin/sh
# The life of the Debian package.
# shellcheck source=tests/packaging/guest/common.sh
. ./common.sh
slow='type: simulated, sample_rate: 10k'

step 'It is ready once installed, and publishes'
dpkg --install spectrad_*.deb
expect is Type notify
expect is ActiveState active
expect is UnitFileState enabled
expect publishes demo 2048
expect test -n "$(property StatusText)"
pid=$(property MainPID)
expect test "$(stat -c %U "/proc/$pid")" = spectrad
expect grep -q '^Seccomp:.2' "/proc/$pid/status"
expect test "$(stat -c '%U %G %a' /run/spectrad)" = 'spectrad spectrad 750'
spectrad ctl status | expect grep demo

step 'It reloads, and refuses a wrong config'
write_config spectrad.yaml tuned "$slow" 5555
systemctl reload spectrad
expect publishes tuned 64
write_config spectrad.yaml wrong 'type: simulatd' 5555
refute systemctl reload spectrad
expect publishes tuned 64
expect is MainPID "$pid"
write_config spectrad.yaml tuned "$slow" 5555

step 'It is restarted after a hang'
kill -STOP "$pid"

# Meanwhile udev is shown devices that this kernel has no driver for. The nodes have the numbers
# of a real device that a unit's default device list would not admit.
# plug FOLDER SUBSYSTEM NODE [PROPERTY]
plug() {
    number=$(cat /sys/class/vc/vcs/dev)
    mkdir -p "$(dirname "/dev/$3")"
    mknod -m 0600 "/dev/$3" c "${number%:*}" "${number#*:}"
    ln -s "/sys/$2" "$1/subsystem"
    printf '%s\n' "MAJOR=${number%:*}" "MINOR=${number#*:}" "DEVNAME=$3" "${4:-}" >"$1/uevent"
    SYSTEMD_DEVICE_VERIFY_SYSFS=0 udevadm test "$1" >/dev/null 2>&1
}
devices=/sys/devices/virtual/mem
mount -t tmpfs none $devices
mkdir $devices/mali0 $devices/renderD128 $devices/1-1
echo 0bda >$devices/1-1/idVendor
echo 2838 >$devices/1-1/idProduct
plug $devices/mali0 class/misc mali0
plug $devices/renderD128 class/drm dri/renderD128
plug $devices/1-1 bus/usb bus/usb/001/002 DEVTYPE=usb_device
umount $devices
expect test "$(stat -c '%G %a' /dev/mali0)" = 'video 660'
expect test "$(stat -c '%G %a' /dev/dri/renderD128)" = 'render 660'
expect test "$(stat -c %G /dev/bus/usb/001/002)" = plugdev

eventually is NRestarts 1
eventually is ActiveState active
expect publishes tuned 64
journalctl --unit spectrad | expect grep -q "Failed with result 'watchdog'"

step 'The GPU and the radio can be opened inside the unit, through their groups'
mkdir /run/systemd/system/spectrad.service.d
cat >/run/systemd/system/spectrad.service.d/open.conf <<'END'
[Service]
ExecStartPre=/bin/sh -ec ': <>/dev/mali0 <>/dev/dri/renderD128 <>/dev/bus/usb/001/002; ! touch /var/lib/outside'
ExecStartPre=/bin/touch /var/lib/spectrad/written /var/cache/spectrad/written
END
mkdir -m 0777 /var/lib/outside
systemctl daemon-reload
chgrp root /dev/mali0
refute systemctl restart spectrad
chgrp video /dev/mali0
systemctl restart spectrad

step 'An instance has its own config and folders'
write_config roof.yaml roof "$slow" 5556
systemctl enable --now spectrad@roof
expect publishes roof 64 tcp://127.0.0.1:5556
expect test -d /run/spectrad-roof

step 'An upgrade keeps the config, and restarts what runs'
pid=$(property MainPID) roof=$(property MainPID spectrad@roof)
dpkg --install spectrad_*.deb
refute is MainPID "$pid"
refute is MainPID "$roof" spectrad@roof
expect is ActiveState active spectrad@roof
expect publishes tuned 64

step 'Removal stops them and keeps the config; purging keeps only what the user made'
dpkg --remove spectrad
expect is ActiveState inactive
expect is ActiveState inactive spectrad@roof
expect grep -q tuned /etc/spectrad/spectrad.yaml
dpkg --purge spectrad
expect test "$(echo /etc/spectrad/* /var/lib/spectrad/*)" = \
    '/etc/spectrad/roof.yaml /var/lib/spectrad/written'
refute ls -d /var/cache/spectrad*
refute ls -d /etc/systemd/system/*/spectrad*
step 'ALL PASSED'
