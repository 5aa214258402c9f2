#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The cases with the usual sled and with none, and with the C library's own functions hooked.

# shellcheck source=selftests/harmless/cases.sh
. ./cases.sh

# Only the children exec.
library_children() {
	unharmed "$BIN/children" -f fork -f vfork -f posix_spawn -f execve &&
		expect_calls fork 10 vfork 10 posix_spawn 10 execve 0 && expect_returned fork posix_spawn
}

library_jumps() {
	unharmed "$BIN/leaps" -f '*setjmp' -f '*longjmp' -f '*sigprocmask' -f pthread_sigmask &&
		[ "$(field __sigsetjmp calls)" -ge 99 ] &&
		expect_callers traced_after 'traced_catch;traced_after'
}

entries_only() {
	unharmed "$BIN/$1" --entry-only && expect "calls that returned" 0 "$(field '*' returned)"
}

# leaves_sandbox PROGRAM MODE CAUSE [OPTION]...: the recording ends, and keeps what it has.
leaves_sandbox() {
	program=$1 mode=$2 cause=$3
	shift 3
	start_target "$program" "$mode" && record_program "$program" "$@" && go && finish_target &&
		expect "calls after it" "traced_after 100000" "$(printed calls | grep after)" || return
	recording_fails "$cause" && make_report &&
		expect_calls traced_before 100 traced_enter 1 traced_after 0
}

# The thread gives up on the reader, and switches the hooks off itself.
sandbox_without_reader() {
	start_target "$BIN/sandboxes" prctl && start_recording -f 'traced_*' &&
		kill -STOP "$recorder" && go && finish_target
	status=$?
	kill -CONT "$recorder"
	recording_fails 'entered seccomp' && [ "$status" = 0 ]
}

sandboxed_child() {
	start_target "$BIN/sandboxes" vfork && start_recording -f 'traced_*' && go && finish_target &&
		recording_fails seccomp
}

start_sleeper() {
	rm -f "$TAP_TMP/wake"
	start_target "$BIN/sandboxes" asleep "$TAP_TMP/wake"
}

wake_sleeper() {
	: >"$TAP_TMP/wake" && finish_target
}

# Reading the filter stops the thread in its sleep.
refused_asleep() {
	start_sleeper && go && wait_for '^asleep' "$OUTPUT" "$target" &&
		fails_with 'seccomp filter' "$SLEDTRACE" record -p "$target" -o "$TRACE" &&
		fails_with 'seccomp filter' "$SLEDTRACE" record -p "$target" -o "$TRACE" --follow &&
		wake_sleeper
}

# So would a signal that it ignores, if it were still followed.
followed_asleep() {
	start_sleeper && start_recording --follow && go && wait_for '^asleep' "$OUTPUT" "$target" &&
		wait_for 'forbids restart_syscall' "$MESSAGES" "$recorder" || return
	for _ in $(seq 500); do
		kill -WINCH "$target" || return
	done
	wake_sleeper && wait "$recorder"
}

followed() {
	start_target "$BIN/$1" "$2" && start_recording -f 'traced_*' --follow && go && finish_target &&
		finish_recording && grep '^0 children failed' "$OUTPUT" && expect completeness true "$(field complete)"
}

# loses_hooks MODE: the trace says so.
loses_hooks() {
	start_target "$BIN/trims" "$1" && start_recording -f 'traced_*' && go || return
	if [ "$1" = stay ]; then
		wait_for uncounted "$MESSAGES" "$recorder"
		end_target
	else
		wait "$target"
	fi
	finish_recording && grep 'calls may be uncounted' "$MESSAGES" &&
		expect "the trace's flag" true "$(field uncounted)"
}

keeps_hooks() {
	unharmed "$BIN/trims data" && ! grep uncounted "$MESSAGES"
}

loses_late_hooks() {
	start_target "$BIN/plugin" "$PWD/bin/libplugin.so" die &&
		start_recording -f 'traced_*' -f run_children --allow-later && go || return
	wait "$target"
	finish_recording && grep 'changed code that had hooks' "$MESSAGES"
}

dies_with_hooks() {
	start_target "$BIN/trims" data-die && start_recording -f 'traced_*' && go || return
	wait "$target"
	finish_recording && expect_calls traced_work 200 && ! grep uncounted "$MESSAGES"
}

failed_calls() {
	start_target "$BIN/sandboxes" errno && start_recording -f 'traced_*' --ignore-seccomp && go &&
		finish_target && finish_recording && grep '100 calls were lost' "$MESSAGES"
}

# Its call takes 20 ms, by whichever clock.
without_counter() {
	unharmed "$BIN/counters $1" && at_least "the nap" 19000000 "$(field traced_nap total_ns)" &&
		at_most "the nap" 60000000000 "$(field traced_nap total_ns)"
}

early_setjmp() {
	unharmed "$BIN/rescues" && expect_callers traced_after traced_after
}

# Every system call in a C library is either of no interest or watched, so hooks stay fast.
all_watched() {
	unharmed bin/stripped/children && ! grep 'cannot watch\|which thread' "$MESSAGES"
}

check_kind "${BIN##*/}"
check_kind moved
check "a stack that overflows in a first hook reaches its handler" unharmed "$BIN/overflows"
check "functions that are watched can be traced as well" library_children
check "so can those of a jump" library_jumps
check "under --follow, a handler that interrupted a hook forks" followed interrupts fork
check "a child that shares the thread pointer runs beside its parent" unharmed "$BIN/twins"
check "it did so before the attach" unharmed "$BIN/twins early"
check "so did a thread" unharmed "$BIN/twins thread"
check "a library that is loaded later starts children" unharmed "$BIN/plugin $PWD/bin/libplugin.so"
check "so does a stripped static program" all_watched
check "a jump to a setjmp() from before the attach ends the calls that it leaves" early_setjmp
check "patches that are dropped with their page are missed" loses_hooks drop
check "even if the process is killed at once" loses_hooks die
check "so are those that are mapped over, when it exits" loses_hooks map
check "or when it calls exec" loses_hooks exec
check "or while it runs" loses_hooks stay
check "or when it is killed" loses_hooks map-die
check "so are those that it overwrites just before it is killed" loses_hooks write-die
check "and those of a library that was loaded later" loses_late_hooks
check "dropping other pages casts no doubt" keeps_hooks
check "not even in a process that is killed" dies_with_hooks
check "entries only: children stay out of the trace" entries_only children
check "entries only: a handler that interrupted a hook forks" entries_only 'interrupts fork'
check "entries only: a handler runs on a disarmed stack" entries_only 'interrupts disarm'

if grep -q '^Seccomp:' /proc/self/status; then
	check "it enters a seccomp filter that allows hooks" unharmed "$BIN/sandboxes mild"
	check "or one that does not, by prctl()" leaves_sandbox "$BIN/sandboxes" prctl 'does not allow'
	check "or by seccomp(), in a static program" \
		leaves_sandbox bin/static/sandboxes seccomp 'does not allow' --clock syscall
	check "or by prctl(), in a stripped one" leaves_sandbox bin/stripped/sandboxes prctl 'does not allow'
	check "or by seccomp() there" leaves_sandbox bin/stripped/sandboxes seccomp 'does not allow'
	check "or by an instruction of its own" leaves_sandbox "$BIN/sandboxes" own 'does not allow'
	check "or by one whose number is not known" leaves_sandbox "$BIN/sandboxes" wrapped 'does not allow'
	check "or while the reader is stopped" sandbox_without_reader
	check "or its vfork child does" sandboxed_child
	check "calls under a filter that fails those of hooks are counted as lost" failed_calls
	check "a sleeper whose filter forbids restarts is refused, and lives" refused_asleep
	check "it also lives through ignored signals under --follow" followed_asleep
else
	skip "it enters a seccomp filter" "this kernel has no seccomp"
fi
if grep -q '^Seccomp:.0' /proc/self/status; then
	check "it enters strict seccomp" leaves_sandbox "$BIN/sandboxes" strict 'strict seccomp'
else
	skip "it enters strict seccomp" "this kernel has none, or there is a filter already"
fi
if "$SLEDTRACE" doctor | grep -q '^clock *yes TSC'; then
	check "it gives up the counter" without_counter late
	check "or has done so before the attach" without_counter early
else
	skip "it gives up the counter" "hooks do not read the TSC here"
fi
# Only these trampolines read through the thread pointer before they have found a lane.
if [ "$(uname -m)" = x86_64 ]; then
	check "a child has a null thread pointer" unharmed "$BIN/twins null"
fi

tap_done
