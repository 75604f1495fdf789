#!/bin/sh
# Makes NVIDIA's device nodes, for gpad.service. The kernel does not make them. NVML would, through
# the setuid program nvidia-modprobe, but the service's sandbox forbids that.
# It loads no module and wakes no GPU unless the driver has a GPU whose node is missing.

# Prints how many of the paths exist.
count() {
	[ -e "$1" ] && echo $# || echo 0
}

gpus=$(count /proc/driver/nvidia/gpus/*)
if [ "$gpus" = 0 ] || { [ -e /dev/nvidiactl ] && [ "$(count /dev/nvidia[0-9]*)" -ge "$gpus" ]; }; then
	exit 0
fi

# Both programs give the nodes the owner and mode that the module's parameters ask for.
umask 022
if command -v nvidia-modprobe >/dev/null; then
	# 255 is the control node's minor number.
	for minor in 255 $(sed -n 's/^Device Minor:[[:space:]]*//p' /proc/driver/nvidia/gpus/*/information); do
		nvidia-modprobe -c "$minor"
	done
else
	# Ubuntu installs the driver without nvidia-modprobe. As root, NVML makes the nodes itself.
	nvidia-smi -L >/dev/null
fi
