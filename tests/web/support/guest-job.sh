#!/bin/bash
# guest-job.sh BUILD PROGRAMS TOKEN WAIT_MS CALLS
# Runs in the guest for driver.spec.js, and serves the dashboard on port 7472. The programs each
# print how long their waits took by their own clock.
set -euo pipefail
build=$1 programs=$2
export GPAD_SOCKET=/run/gpad.sock

modprobe test_gpu refresh_hz=20
install -m 600 <(echo "$3") /run/token
install -m 600 <(echo "trusted-readers = token") /run/gpad.conf
"$build/gpad" --config /run/gpad.conf --socket "$GPAD_SOCKET" --uprobes off \
	--listen 0.0.0.0:7472 --token-file /run/token > >(tee /run/gpad.log) 2>&1 &
until grep -qs 'serving on' /run/gpad.log; do
	kill -0 $!
	sleep 0.1
done

"$build/gpactl" record --quiet -o /run/scene.gpad -- \
	"$programs/scene" --api gbm --pace 10 --frames 30 "20:driver:$4"
"$build/gpactl" record --quiet -o /run/game.gpad -- \
	"$programs/gpu-game" --flip 30 "20:rival:$4"
cp /run/scene.gpad /run/game.gpad "$GUEST_OUT"
# Through a link, so that it has a name of its own in the menu.
ln -s "$programs/drm-calls" /run/burst
/run/burst burst /dev/dri/renderD129 "$5" >/dev/null
echo "waited $("$programs/drm-calls" wait "$4") ns"
wait
