#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Records on a board, and reads the trace on the host: with our views, and through gprof.

# shellcheck source=selftests/lib/tap.sh
. ../lib/tap.sh
[ -n "${SLEDTRACE_SOURCE-}" ] || skip_all "SLEDTRACE_SOURCE does not name the source tree"
source=$PWD/profiled.c
cd "$TAP_TMP" || exit

# shellcheck disable=SC2016 # The board's shell expands it.
SESSION='set -e
	./profiled && mv gmon.out out/own.gmon
	sledtrace record -o out/trace -- ./profiled && mv gmon.out out/traced.gmon
	for view in replay report info; do sledtrace $view -i out/trace >out/$view; done'

same_view() {
	"$SLEDTRACE" "$1" -i "$arch/trace" | cmp - "$arch/$1"
}

# Each function's calls, and each arc between two functions, without the times.
# gprof lists main only if a sample has happened to fall there.
counts() {
	"${prefix}gprof" -b -q "$arch.in/profiled" "$1" | awk '
		/^\[/ { name = $(NF - 1); print name, NF == 7 ? $5 : 0; next }
		/^---/ { name = "" }
		name != "" && NF { print name, "->", $(NF - 1), $(NF - 2) }' |
		grep -E '^(trunk|bough|twig|branch|leaf) ' | sort
}

same_counts() {
	"$SLEDTRACE" export --format gmon -i "$arch/trace" -o exported.gmon &&
		counts "$arch/own.gmon" >own && counts exported.gmon >exported &&
		grep 'trunk -> twig 200/200' own && diff own exported
}

still_profiled() {
	counts "$arch/traced.gmon" | grep 'trunk -> branch 200/200'
}

tail_calls_profiled() {
	counts "$arch/traced.gmon" | diff own -
}

on_board() {
	arch=$1 prefix=$2
	mkdir "$arch.in"
	"${prefix}gcc" -O2 -pg "$source" -o "$arch.in/profiled"
	check "$arch: recording" "$SLEDTRACE_SOURCE/scripts/board" "$arch" \
		--put "$arch.in/profiled" --get "$arch" -- "$SESSION"
	for view in replay report info; do
		check "$arch: $view is the same on the host" same_view $view
	done
	check "$arch: gprof counts our export as it does the program's own gmon.out" same_counts
	check "$arch: a traced program still writes its own gmon.out" still_profiled
}

on_board arm arm-linux-gnueabihf-
if command -v nios2-linux-gnu-gcc >/dev/null; then
	on_board nios2 nios2-linux-gnu-
	check "nios2: with the same counts, tail calls included" tail_calls_profiled
else
	skip "nios2" "only with scripts/check --all"
fi

tap_done
