#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Runs the commands of Documentation/guide.rst, in order, beside the examples.

# shellcheck source=selftests/flight/lib.sh
. ./lib.sh

COMMANDS=$TAP_TMP/commands
TOOL=$(command -v "$SLEDTRACE")
SUITE=$PWD
TRACE=$TAP_TMP/sledtrace.data
sed -n 's/^    \$ //p; s/^    # \(sledtrace \)/\1/p' guide.rst >"$COMMANDS"
cp examples/* "$TAP_TMP"
cd "$TAP_TMP" || exit
mkdir path
ln -s "$TOOL" path/sledtrace
ln -s "$SUITE/bin" bin

# run NUMBER...: the pipe makes it wait for a program that runs on.
run() {
	: >"$MESSAGES"
	for number; do
		echo "$number" >>"$TAP_TMP/done"
		{ PATH=$TAP_TMP/path:$PATH sh -c "$(sed -n "${number}p" "$COMMANDS")" || echo FAILED; } \
			2>&1 | cat >>"$MESSAGES"
	done
	! grep -B 20 FAILED "$MESSAGES"
}

# Load may make an earlier step miss the deadline, or the planted one outlast all patience.
until_planted() {
	for _ in 1 2 3 4 5; do
		run "$@" && make_report || return
		[ "$(field control_step returned)" -ne 41 ] || return 0
	done
	cat "$MESSAGES" && false
}

waiting() {
	until_planted 1 2 && said 'control_step took' &&
		said 'log_sample\(\) waited for the lock log_lock.* held by .*rotate_log\(\)' &&
		at_least blocked "$(field log_sample running_ns)" "$(field log_sample blocked_ns)"
}

running() {
	until_planted 3 4 && said 'in recalibrate\(\); never' &&
		at_most blocked 100000000 "$(field recalibrate blocked_ns)" &&
		at_least running 1000 "$(field recalibrate running_ns)"
}

crash() {
	run 5 6 && said 'killed by signal 11' && said 'expire_session\(\);' && said 'send_reply\(\)' &&
		at_most lines 40 "$(wc -l <"$MESSAGES")"
}

slow_start() {
	run 7 8 && said 'probe_bus' && run 9 10 && said '-6 .*probe_bus'
}

check "a stall that waits" waiting
check "a stall that runs" running
check "a crash" crash
check "a slow start, and its mending" slow_start
check_equal "the page has no other commands" "$(wc -l <"$COMMANDS")" "$(sort -u "$TAP_TMP/done" | wc -l)"
tap_done
