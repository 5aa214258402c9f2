#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The C and C++ libraries are hooked, even all of them at once.

# shellcheck source=selftests/record/lib.sh
. ../record/lib.sh

copies() {
	trace_running "$@" -f malloc -f free -f memcpy -f memchr &&
		expect_calls malloc 1000 free 1000 memcpy 1000 memchr 1000 &&
		expect_returned malloc free memcpy memchr
}
check "malloc and memcpy count exactly" copies "$BIN/copies" --method patch

if [ -x "$BIN/chooser" ]; then
	if "$SLEDTRACE" record --dry-run -f memcpy -- "$BIN/copies-static" 2>&1 | grep -q 'no uprobe'; then
		skip "in a static program too" "its memcpy needs a uprobe, and there are none here"
	else
		check "in a static program too" copies "$BIN/copies-static"
	fi

	unbound() {
		trace_running "$BIN/chooser" -f chosen && expect_calls chosen 100
	}
	check "an IFUNC that has not been called yet leads to its implementation" unbound
else
	skip "IFUNCs" "this architecture has none"
fi

loops() {
	trace_running "$BIN/loops" -f 'loop_*' -f write -f read -f open --method patch "$@" &&
		expect_calls loop_to_entry 100 loop_to_second 100 loop_none 100 write 100 read 100 \
			open 100 && expect_returned loop_to_entry loop_to_second loop_none write &&
		grep "cannot hook 'loop_waiting'.*stays among" "$MESSAGES"
}
if [ -x "$BIN/loops" ]; then
	check "a loop into the first four bytes moves, unless a thread stays in it" loops
	check "with ptrace too" loops --attach ptrace
fi

everything() {
	trace_running "$1" -f '*' && expect_same_output "$1" &&
		expect_calls jump 10 pthread_create 10 vfork 1 swapcontext 20 &&
		expect_returned jump pthread_create &&
		expect "entry-only calls" 21 $(($(field vfork entry_only) + $(field swapcontext entry_only)))
}
check "-f '*' leaves jumps, children, threads and dlopen as they are" everything "$BIN/hazards"
check "in a static program too" everything "$BIN/hazards-static"

exceptions() {
	set -- "$BIN/throws" basic libraries deep threads cancel fork
	"$SLEDTRACE" record -o "$TRACE" -f '*' --method patch -- "$@" >"$OUTPUT" && make_report &&
		expect_same_output "$@" && expect_calls t_catch 5 t_throw 804 t_recurse 3400 &&
		expect_returned t_catch && expect "unwound calls" 3400 "$(field t_recurse unwound)" &&
		[ "$(field __cxa_throw calls)" -ge 804 ]
}
if [ -x "$BIN/throws" ]; then
	check "-f '*' leaves exceptions and cancellation as they are" exceptions
else
	skip "exceptions" "this architecture has no C++ compiler"
fi

tap_done
