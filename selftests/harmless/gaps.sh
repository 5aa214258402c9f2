#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Where a watch or a guard cannot be placed, the safer way is taken, and a line says so.

# shellcheck source=selftests/harmless/cases.sh
. ./cases.sh

lone_child() {
	cut_short 'forking in the midst of a hook' bin/lone-fork fork && grep '^0 children failed' "$OUTPUT"
}

unseen_fork() {
	unharmed 'bin/cramped-fork fork' && grep 'cannot watch a system call' "$MESSAGES"
}

stolen_lane() {
	trace_running "$BIN/thief" -f 'traced_*' && grep 'midst of two hooks' "$MESSAGES" &&
		expect "the trace's flag" true "$(field uncounted)"
}

left_unseen() {
	unharmed "$BIN/escapes $1" && expect "the left call" 1 "$(field traced_left unwound)" &&
		expect "its time" 0 "$(field traced_left total_ns)" &&
		expect "the trace's flag" true "$(field misplaced)" &&
		"$SLEDTRACE" replay -i "$TRACE" | grep 'jumps went unseen'
}

seems_open() {
	unharmed "$BIN/escapes deep" && expect "the trace's flag" true "$(field misplaced)" &&
		grep 'left calls that seem to be open' "$MESSAGES"
}

too_many_places() {
	left_unseen places && "$SLEDTRACE" info -i "$TRACE" | grep 'more places than can be watched'
}

# only_entries CAUSE MODE
only_entries() {
	unharmed "bin/onlookers $2" && grep "only.* entries.*$1" "$MESSAGES" &&
		expect "calls that returned" 0 "$(field '*' returned)"
}

keeps_exits() {
	unharmed "bin/onlookers $1" && ! grep 'entries from now on\|frame pointers' "$MESSAGES" &&
		expect_returned "$2"
}

# It makes no system call, so only a stop takes it off its CPU of its own accord.
sharer_is_held() {
	start_target "$BIN/twins" spin && twin=$(printed twin) &&
		before=$(memory "$twin" voluntary_ctxt_switches) &&
		start_recording -f 'traced_*' --attach ptrace &&
		after=$(memory "$twin" voluntary_ctxt_switches)
	go && finish_target && finish_recording && at_least "its stops" $((before + 1)) "$after"
}

sharer_is_held_by_detach() {
	start_target "$BIN/twins" spin && twin=$(printed twin) &&
		start_recording -f 'traced_*' --attach ptrace && kill_recorder &&
		before=$(memory "$twin" voluntary_ctxt_switches) &&
		"$SLEDTRACE" detach -p "$target" && after=$(memory "$twin" voluntary_ctxt_switches)
	go && finish_target && at_least "its stops" $((before + 1)) "$after"
}

if grep -q '^Seccomp:' /proc/self/status; then
	check "a call that may enter seccomp has no room for a watch" \
		refused 'cannot watch a system call' bin/cramped wrapped
	check "the user may vouch for its filter" unharmed 'bin/cramped mild' --ignore-seccomp
	check "a library with such a call ends the recording before it runs" \
		cut_short 'seccomp unseen' "$BIN/plugin" "$PWD/bin/libcramped.so"
	check "a file that is marked as Go holds a filter" refused "Go's system calls" bin/marked-go own
else
	skip "a call that may enter seccomp has no room for a watch" "this kernel has no seccomp"
fi
if grep -q '^Seccomp:.0' /proc/self/status && "$SLEDTRACE" doctor | grep -q '^clock *yes TSC'; then
	check "a filter leaves no clock to one that has given up the counter" \
		refused 'no clock' "$BIN/sandboxes" clockless
	check "a new one keeps a thread from asking whether it has" unharmed "$BIN/sandboxes mute"
else
	skip "a filter leaves no clock" "hooks do not read the TSC here, or there is a filter already"
fi
if [ -f bin/lone-fork ]; then
	check "a handler that interrupted a hook forks where no watch can follow" lone_child
	check "or where none fits at all" unseen_fork
else
	skip "a fork where no watch can follow" "the test has no such code for this architecture"
fi
check "a handler forks while its thread waits for the recorder" unharmed "$BIN/interrupts exec"
if [ -f "$BIN/thief" ]; then
	check "a coroutine resumes in a hook, and takes the lane of another" stolen_lane
else
	skip "a coroutine takes the lane of another" "the test steps through x86-64 code"
fi
check "a call that the program's own jump has left gets no later time" left_unseen jump
check "nor does one that is left for a lower stack" left_unseen switch
check "one that seems open to the end is marked" seems_open
check "the trace says that setjmp() is called from too many places" too_many_places
check "a process that shares the memory is held while the code changes" sharer_is_held
if has_module; then
	skip "and while detach restores it" "the module holds every CPU instead"
else
	check "and while detach restores it" sharer_is_held_by_detach
fi

check "a library that follows frame pointers comes later" \
	only_entries 'follow frame pointers' "$PWD/bin/libwalker.so"
check "so does one with too many readers" only_entries 'cannot be watched' "$PWD/bin/libreaders.so"
check "any other leaves the exits alone" keeps_exits "$PWD/bin/libbystander.so" traced_call
check "a guard cannot be written" only_entries 'minds return addresses' changed
check "_Unwind_Backtrace() was looked up before the attach" keeps_exits by-name traced_walk

tap_done
