#!/bin/bash
# Runs every linter, even after one has failed. './dev lint' installs them and builds first.
set -uo pipefail
cd "$(dirname "$0")/.." || exit

python=${PYTHON:-python3}
failed=()
depth=()
# The static analyzer gives up on a function after 40,000 steps, in place of 225,000.
[[ ${1:-} != --quick ]] || depth=(-Xclang -analyzer-config -Xclang max-nodes=40000)

check() {
	local name=$1
	shift
	echo "lint: $name"
	"$@" || failed+=("$name")
}

files() {
	local file
	git ls-files --cached --others --exclude-standard -- "$@" | while read -r file; do
		[[ ! -e $file ]] || echo "$file"
	done
}

# tidy MAKE_VARIABLES FILE...: with the flags that the build itself uses.
tidy() {
	local flags
	read -ra flags < <(make -s -C build --eval="flags: ; \$(info $1)" flags | tr -d "'")
	printf '%s\n' "${@:2}" | xargs -P "$(nproc)" -I FILE clang-tidy --quiet FILE -- \
		-I. -Ibuild "${flags[@]}" "${depth[@]}" 2> >(grep -v 'generated\.$' >&2)
}

mapfile -t c_files < <(files '*.c' '*.h' '*.cpp')
mapfile -t assembly < <(files '*.S' '*.inc')
# The test GPU needs a kernel's headers and flags. Its own build makes warnings errors.
mapfile -t c_units < <(files '*.c' ':!*.bpf.c' ':!tests/test-gpu')
mapfile -t bpf_units < <(files '*.bpf.c')
mapfile -t scripts < <(files '*.sh' dev .ci/run)
mapfile -t js_files < <(files '*.js')
mapfile -t web_files < <(files '*.js' '*.ts' '*.css')
mapfile -t python_files < <(files '*.py')
mapfile -t python_sources < <(files '*.py' ':!tests/system' ':!tests/guest' ':!tests/conftest.py')

[[ ${1:-} != --fix ]] || clang-format -i "${c_files[@]}"
[[ ${1:-} != --fix ]] || node_modules/.bin/prettier --log-level warn --write "${web_files[@]}"
check clang-format clang-format --dry-run --Werror "${c_files[@]}"
check includes "$python" tools/check_includes.py "${c_files[@]}" "${assembly[@]}"
check layout "$python" tools/check_layout.py "${c_files[@]}" "${assembly[@]}" "${python_files[@]}" \
	"${js_files[@]}" "${scripts[@]}"
check shellcheck shellcheck "${scripts[@]}"
check flake8 "$python" -m flake8 "${python_files[@]}"
check mypy "$python" -m mypy --no-error-summary "${python_sources[@]}"
check prettier node_modules/.bin/prettier --log-level warn --check "${web_files[@]}"
check eslint node_modules/.bin/eslint "${js_files[@]}"
check tsc node_modules/.bin/tsc
check clang-tidy tidy "\$(AM_CPPFLAGS) \$(WARNINGS)" "${c_units[@]}"
check "clang-tidy for BPF" tidy "\$(BPF_FLAGS)" "${bpf_units[@]}"

if ((${#failed[@]} > 0)); then
	echo "lint: failed: ${failed[*]}" >&2
	exit 1
fi
