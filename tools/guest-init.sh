#!/busybox sh
# shellcheck shell=dash
# The guest's first process. The root that it switches to is the host's, under a RAM overlay.
set -e
/busybox mkdir -p /bin /proc /sys /dev /host /ram /root
/busybox --install -s /bin
mount -t proc proc /proc
for module in /modules/*.ko; do
	insmod "$module"
done

options=trans=virtio,version=9p2000.L,msize=512000
mount -t 9p -o "$options,ro,cache=loose" host /host
mount -t tmpfs ram /ram
mkdir /ram/upper /ram/work
mount -t overlay -o lowerdir=/host,upperdir=/ram/upper,workdir=/ram/work root /root

cd /root
mount -t proc proc proc
mount -t sysfs sys sys
mount -t devtmpfs dev dev
mount -t tmpfs -o mode=755 run run
mkdir dev/shm dev/pts run/job
mount -t tmpfs shm dev/shm
mount -t devpts pts dev/pts
mount -t 9p -o "$options" job run/job
ln -s /proc/self/fd dev/fd
cp /busybox run/busybox
cp /modules/bochs.spare run/bochs.ko
ip link set lo up
stty -F dev/ttyS1 raw 115200

if ! grep -qw gpad.systemd /proc/cmdline; then
	exec switch_root /root /bin/sh /run/job/run
fi

# Only the journal is kept: the host's own units would take minutes over 9p, or fail.
: >etc/fstab
rm -rf .dockerenv etc/systemd/system lib/systemd/system/*.target.wants lib/systemd/system-generators
# A container's image forbids packages to start their services.
rm -f usr/sbin/policy-rc.d
mkdir -p etc/systemd/system
cat >etc/systemd/system/job.service <<-'UNIT'
	[Unit]
	Wants=systemd-journald.service
	[Service]
	ExecStart=/bin/sh /run/job/run
UNIT
exec switch_root /root /lib/systemd/systemd --unit=job.service
