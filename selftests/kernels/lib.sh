# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh disable=SC2034
#
# For the tests that build the source in other ways.

. ../lib/tap.sh
[ -n "${SLEDTRACE_SOURCE-}" ] || skip_all "SLEDTRACE_SOURCE does not name the source tree"
unset MAKEFLAGS ARCH CROSS_COMPILE O
cache=${XDG_CACHE_HOME:-$HOME/.cache}/sledtrace

# build NAME ARGUMENT...: in a folder of that name, which is kept for the next run.
build() {
	out=$SLEDTRACE_SOURCE/build/others/$1
	shift
	make -s -j"${JOBS:-2}" -C "$SLEDTRACE_SOURCE" O="$out" WERROR=1 "$@"
}

# provide ARCH COMMAND...: runs one of the functions of scripts/lib/.
provide() {
	bash -c '. "$0/lib/common.sh"; . "$0/lib/debian.sh"; . "$0/lib/libcs.sh"
		load_arch "$1"; "${@:2}"' "$SLEDTRACE_SOURCE/scripts" "$@"
}

# passes_on_board KERNEL: the ARM tool that was built last.
# shellcheck disable=SC2016 # the board's shell expands it
passes_on_board() {
	mkdir -p "$SLEDTRACE_SOURCE/build/arm"
	flock "$SLEDTRACE_SOURCE/build/arm/lock" make -s -j"${JOBS:-2}" -C "$SLEDTRACE_SOURCE/selftests" \
		ARCH=arm TARGETS=kernels INSTALL_PATH="$TAP_TMP/tests" install &&
		"$SLEDTRACE_SOURCE/scripts/board" arm --kernel "$1" --put "$TAP_TMP/tests" \
			--put "$out/sledtrace" -- \
			'export SLEDTRACE=$PWD/sledtrace; cd tests/kernels && ./records.sh && ./jit.sh'
}
