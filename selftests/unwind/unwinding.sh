#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Exceptions, cancellation and backtrace() pass hooked frames as if those were not.

# shellcheck source=selftests/unwind/lib.sh
. ./lib.sh

exceptions() {
	set -- "$1" basic libraries deep threads cancel fork
	launch "$@" && as_alone "$@" || return
	case $1 in */stripped/*) return ;; esac
	expect_calls t_catch 5 t_library_catch 1 t_fork 1 &&
		expect_returned t_catch t_library_catch t_fork &&
		expect_unwound t_throw 804 t_recurse 3400 t_destroy 2 t_tail 2 t_rethrow 1 || return
	# With XRay only a later hook closes a call, and a cancelled thread runs none.
	case $1 in */xray/*) expect_calls t_call 3 ;; *) expect_unwound t_call 3 ;; esac
}

# A signature has few bits, and each process has its own keys.
many_forks() {
	for _ in $(seq 24); do
		launch "$1" fork && grep -q 'the child ended with 0' "$OUTPUT" || return
	done
}

# check_if_cleans_up PROGRAM NAME COMMAND...
check_if_cleans_up() {
	if [ "$("$1" cancel | grep -c '^cleaned up')" -eq 4 ]; then
		shift && check "$@"
	else
		skip "$2" "this toolchain runs no cleanups even untraced"
	fi
}

cancellation() {
	launch "$1" cancel objects && as_alone "$1" cancel objects || return
	case $1 in */stripped/*) return ;; esac
	expect_unwound t_leave 2 t_middle 2
}

callers() {
	launch "$1" callers huge && as_alone "$1" callers huge && grep -q '^callers 10. of 300' "$OUTPUT" &&
		grep -q 'the last true' "$OUTPUT" || return
	case $1 in */stripped/*) return ;; esac
	expect_calls t_descend 700 && expect_returned t_descend t_print_callers
}

# crashes PROGRAM [OPTION]...
crashes() {
	program=$1 && shift
	OPTIONS="$*" launch "$program" crash && as_alone "$program" crash && expect_calls t_load 1
}

check_crashes() {
	if "$1" crash | grep -q t_load; then
		check "a crash handler sees who crashed: $*" crashes "$@"
	else
		skip "a crash handler sees who crashed: $*" "backtrace() does not show that here even untraced"
	fi
}

# The thread sleeps for 1 s in a cleanup, and so within the call that is being left.
keeps_its_time() {
	LINGER=1 OPTIONS="$*" launch "$BIN/cancels" cancel && expect_unwound t_thread 2 &&
		at_least "their time" 2000 "$(field t_thread total_ns | sed 's/......$//')"
}

late_unwinder() {
	launch "$BIN/cancels" plugin && as_alone "$BIN/cancels" plugin && expect_unwound t_call 1
}

# replay gives the longest that a call can have lasted. The program sleeps 1 s after it.
closed_at_once() {
	function=$1 && shift
	LINGER=1 launch "$@" && "$SLEDTRACE" replay -i "$TRACE" | tee "$TAP_TMP/replay" &&
		grep -Eq "<~?[0-9.]+ (ns|us|ms) .*$function.*left by a jump" "$TAP_TMP/replay"
}

unreachable() {
	record_whole bin/unreachable cancel && expect_end 'target_exited 0' &&
		grep 'only the entries.*it is static' "$MESSAGES" && as_alone bin/unreachable cancel
}

uncaught() {
	record_whole "$BIN/throws" uncaught && expect_end 'target_killed 6' &&
		grep -q 'killed by signal 6' "$MESSAGES" && ! grep '~' "$OUTPUT"
}

for flavour in $(flavours); do
	program=bin/$flavour/throws
	[ ! -f "$program" ] || check "exceptions, $flavour" exceptions "$program"
	program=bin/$flavour/cancels
	check_if_cleans_up "$program" "pthread_cancel and pthread_exit, $flavour" \
		cancellation "$program"
	check "backtrace() has only the callers, $flavour" callers "$program"
done
check_if_cleans_up "$BIN/cancels" "a cancelled call ends as it is left" \
	closed_at_once t_middle "$BIN/cancels" cancel
check_if_cleans_up "$BIN/cancels" "and has its time up to then" keeps_its_time
check_if_cleans_up "$BIN/cancels" "also under --min-duration" keeps_its_time --min-duration 500ms
for flavour in bare bare-static; do
	check_crashes "bin/$flavour/cancels"
	check_crashes "bin/$flavour/cancels" --entry-only
done

if [ -f bin/unreachable ]; then
	check "an unwinder that cannot be reached leaves only entries" unreachable
fi

if [ -f "$BIN/throws" ]; then
	check "a call ends as an exception leaves it" closed_at_once t_destroy "$BIN/throws" late
	check "an unwinder that is loaded later" late_unwinder
	check "an uncaught exception runs no destructor" uncaught
	case ${SLEDTRACE_TARGET-} in *-16k*)
		check "a signature that fits by chance is not taken for a call's own" many_forks "$BIN/throws"
	esac
	OPTIONS='--attach ptrace'
	check "exceptions, attached by ptrace" exceptions "$BIN/throws"
else
	skip "exceptions" "this architecture has no C++ compiler"
fi
OPTIONS='--attach ptrace'
check "a static program's cancellation, attached by ptrace" cancellation bin/static/cancels
check "and its backtrace()" callers bin/static/cancels
tap_done
