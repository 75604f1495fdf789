#!/bin/bash
# Builds, installs and starts gpad with each compiler, and with each optional part off.
set -euo pipefail
cd "$(dirname "$0")/.."

top=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
	echo "builds: $*" >&2
	exit 1
}

# try NAME ABSENT CONFIGURE_OPTION...: ABSENT is a pattern for the paths that must not be installed.
try() {
	local tree=$scratch/$1 prefix=$scratch/$1/prefix
	echo "builds: $1"
	mkdir "$tree"
	(cd "$tree" && "$top/configure" --quiet --enable-werror --prefix="$prefix" "${@:3}")
	make -s -C "$tree" -j"$(nproc)" install >/dev/null
	[[ -z $(find "$prefix" -path "$2") ]] || fail "$1 has installed $2"
	export GPAD_SOCKET=$tree/socket
	"$prefix/bin/gpad" --socket "$GPAD_SOCKET" --listen none --config none --uprobes off \
		--exit-idle 3 2>"$tree/log" &
	until grep -q 'serving on' "$tree/log"; do
		kill -0 $! || fail "the daemon of $1 did not start: $(<"$tree/log")"
		sleep 0.1
	done
	"$prefix/bin/gpastat" >/dev/null
	wait $!
}

# refuses NAME WORDS ARGUMENT...: what a build lacks, its gpactl must say.
refuses() {
	local said
	! said=$("$scratch/$1/prefix/bin/gpactl" "${@:3}" 2>&1) || fail "$1 accepted 'gpactl $3'"
	[[ $said == *"$2"* ]] || fail "$1 refused 'gpactl $3' without naming $2: $said"
}

# These come before the system's headers, so that it seems to have none of Vulkan's.
mkdir "$scratch/vulkan"
for header in /usr/include/vulkan/*.h; do
	echo '#error hidden' >"$scratch/vulkan/${header##*/}"
done
echo 'void main() {}' >"$scratch/empty.frag"

try gcc '' CC=gcc
try clang '' CC=clang
# What is left out changes no code that the optimiser would warn of.
try no-vulkan '*/gpad/*vk-*' CPPFLAGS="-I$scratch" CFLAGS=-O0
refuses no-vulkan libvulkan-dev shader "$scratch/empty.frag"
try no-32-bit '*i[36]86*' I386_CC=no CFLAGS=-O0
# The shim has no entry code for this architecture. The compiler stays this machine's.
try no-shim '*/libgpa-*' --host=riscv64-linux-gnu CC=gcc CFLAGS=-O0
refuses no-shim libgpa-shim.so run true
echo "builds: all passed"
