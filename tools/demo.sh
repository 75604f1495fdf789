#!/bin/bash
# What './dev run' shows: a daemon, a GL program under the shim, and gpastat watching both.
#   gears          glxgears, under Xvfb if there is no display
#   driver-stalls  in the guest, a program that makes the driver stall in known frames
set -euo pipefail
cd "${GPAD_BUILD:-$(dirname "$0")/../build}"

scratch=$(mktemp -d)
export GPAD_SOCKET=$scratch/gpad.sock
started=()
daemon=

# Whatever else then fails, this is the cause.
report_dead_daemon() {
	local status=0
	[[ -n $daemon ]] && ! kill -0 "$daemon" 2>/dev/null || return 0
	wait "$daemon" 2>/dev/null || status=$?
	if ((status > 128)); then
		echo "gpad has died of SIG$(kill -l "$status"). Its log:" >&2
	else
		echo "gpad has ended with status $status. Its log:" >&2
	fi
	cat "$scratch/gpad.log" >&2
	exit 1
}

# Newest first, so that the program goes before its display.
finish() {
	local i
	for ((i = ${#started[@]} - 1; i >= 0; i--)); do
		kill "${started[i]}" 2>/dev/null || true
		wait "${started[i]}" 2>/dev/null || true
	done
	rm -rf "$scratch"
}
trap finish EXIT

# await PID LOG COMMAND...: until the command succeeds. If the process dies first, shows its log.
await() {
	local pid=$1 log=$2 deadline=$((SECONDS + 60))
	shift 2
	until "$@"; do
		report_dead_daemon
		if ! kill -0 "$pid" 2>/dev/null || ((SECONDS > deadline)); then
			echo "The demonstration could not start:" >&2
			cat "$log" >&2
			exit 1
		fi
		sleep 0.2
	done
}

start_daemon() {
	: >"$scratch/gpad.log"
	# The subshell outlives a crash, so that the shell does not announce it a second time.
	(
		./gpad --socket "$GPAD_SOCKET" --listen 127.0.0.1:0 2>>"$scratch/gpad.log" &
		trap 'kill $!; wait $!' TERM
		wait $!
	) 2>/dev/null &
	daemon=$!
	started+=($!)
	await $! "$scratch/gpad.log" grep 'serving on' "$scratch/gpad.log"
}

start_display() {
	[[ -z ${DISPLAY:-} ]] || return 0
	Xvfb -displayfd 3 -screen 0 640x480x24 -nolisten tcp 3>"$scratch/display" \
		>"$scratch/xvfb.log" 2>&1 &
	started+=($!)
	await $! "$scratch/xvfb.log" test -s "$scratch/display"
	DISPLAY=:$(<"$scratch/display")
	export DISPLAY
}

has_frame_rate() {
	[[ $(./gpastat --json 2>/dev/null) == *'"fps":'[1-9]* ]]
}

start_program() {
	printf '\n$ gpactl run -- %s\n' "$*"
	./gpactl run --quiet -- "$@" >"$scratch/program.log" 2>&1 &
	started+=($!)
	await $! "$scratch/program.log" has_frame_rate
}

show() {
	printf '\n$ gpastat %s\n' "$*"
	./gpastat "$@" 2>"$scratch/gpastat.log" && return
	# Its socket closes a moment before it can be waited for.
	sleep 0.5
	report_dead_daemon
	cat "$scratch/gpastat.log" >&2
	exit 1
}

start_daemon
case ${1:-} in
gears)
	start_display
	start_program glxgears
	show 1 5
	show --gl
	;;
driver-stalls)
	start_program tests/programs/scene --api gbm --frames 250 --pace 20 \
		50:driver:80 100:driver:80 150:sleep:80 200:driver:80
	show 1 2
	wait "${started[-1]}"
	show --hitches 1 1
	printf '\nFrames 50, 100 and 200 waited 80 ms in the driver. Frame 150 slept as long.\n'
	;;
*)
	echo "usage: $0 gears|driver-stalls" >&2
	exit 2
	;;
esac
