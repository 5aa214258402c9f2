#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# examples/bpf, beside a recording.

# shellcheck source=selftests/why/lib.sh
. ./lib.sh

has_module || skip_all "the module is not loaded"
[ -x bin/latency ] || skip_all "this build has no BPF support"

SHOWN=$TAP_TMP/shown
JIT=/proc/sys/net/core/bpf_jit_enable

# beside_a_recording LIMIT_US PID [OPTION]...
beside_a_recording() {
	: >"$SHOWN"
	bin/latency "$1" "$2" >>"$SHOWN" 2>&1 &
	example=$!
	shift 2
	wait_for '^ready' "$SHOWN" "$example" || return
	grep -hs prog_jited /proc/"$example"/fdinfo/* >"$TAP_TMP/compiled"
	"$SLEDTRACE" record -o "$TRACE" -f 'scene_*' "$@" -- "$WAITS" calls 3000
	kill "$example" && wait "$example" && cat "$SHOWN" && make_report
}

counted() {
	awk '$1 == "from" { sum += $NF } END { print sum + 0 }' "$SHOWN"
}

# To the microsecond, the slow calls are the trace's own.
agrees_with_the_trace() {
	beside_a_recording 100000 0 "$@" && expect_calls scene_recurse 30000 scene_nap 3 &&
		expect "calls in the histogram" 30003 "$(counted)" &&
		grep -x '0 calls were not timed, 0 slow calls not shown, 0 gaps' "$SHOWN" || return
	id=$("$SLEDTRACE" info --json -i "$TRACE" | sed -n 's/.*"id": \([0-9]*\), "symbol": "scene_nap".*/\1/p')
	total=$(awk -v id="$id" '$1 == "function" && $2 == id { sum += $4 } END { print sum }' "$SHOWN")
	at_least_total=$(($(field scene_nap total_ns) - 1000))
	at_least "time of the naps" "$at_least_total" "$total" &&
		at_most "time of the naps" $((at_least_total + 2000)) "$total"
}

keeps_to_its_process() {
	beside_a_recording 0 1 && expect "calls in the histogram" 0 "$(counted)"
}

compiled_agrees() {
	agrees_with_the_trace --clock syscall && grep 1 "$TAP_TMP/compiled" && ! grep 0 "$TAP_TMP/compiled"
}

check "its histogram has every call, and its ring the slow ones" agrees_with_the_trace
before=$(cat $JIT)
echo 1 >$JIT
check "the same under the JIT, with the system call's clock" compiled_agrees
check "it can keep to one process" keeps_to_its_process
echo "$before" >$JIT
tap_done
