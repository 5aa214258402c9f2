#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# A real-time thread never waits for the reader, so the reader has to keep up with it.

# shellcheck source=selftests/record/lib.sh
. ./lib.sh

"$BIN/realtime" 1 >/dev/null 2>&1 || skip_all "SCHED_FIFO is not allowed here"

# unread ROUNDS [OPTION]...: the target makes all its calls while the recorder is stopped.
unread() {
	start_target "$BIN/realtime" "$1" && shift &&
		start_recording -f outer -f inner --transport direct "$@" || return
	kill -STOP "$recorder"
	go && finish_target
	kill -CONT "$recorder"
	finish_recording && expect waits 0 "$(field waits)"
}

never_waits() {
	unread 20000 --buffer 64K && at_least "lost calls" 1 "$(field lost)" &&
		expect calls 60000 $(($(field outer calls) + $(field inner calls) + $(field lost)))
}
check "a real-time thread never waits" never_waits

if [ "$(grep -c '^cpu[0-9]' /proc/stat)" = 1 ]; then
	skip "the reader keeps up" "there is only one CPU"
	tap_done
fi

# These calls take more than an ordinary thread's ring holds.
has_large_ring() {
	case $(uname -m) in *64) rounds=50000 ;; *) rounds=12000 ;; esac
	unread "$rounds" && expect_calls outer "$rounds" inner $((2 * rounds))
}
check "it gets a larger ring" has_large_ring

policy_of() {
	cut -d ' ' -f 41 "/proc/$1/stat"
}

is_raised() {
	for _ in $(seq 600); do
		[ "$(policy_of "$recorder")" != 1 ] || return 0
		sleep 0.1
	done
	false
}

# The target stays until it is told to go a second time.
raises_reader() {
	start_target "$BIN/realtime" 10 stay && start_recording -f outer -f inner "$@" &&
		expect "the policy at first" 0 "$(policy_of "$recorder")" && go && is_raised &&
		go && finish_target && finish_recording && expect_calls outer 10 inner 20
}
check "its first call puts the reader in real time" raises_reader
if has_module; then
	check "with the direct transport too" raises_reader --transport direct
	check "and by ptrace" raises_reader --attach ptrace
fi

tap_done
