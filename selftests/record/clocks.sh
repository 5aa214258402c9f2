#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The clocks of processors that have no counter: neither time nor the program comes to harm.

# shellcheck source=selftests/record/lib.sh
. ./lib.sh

case ${SLEDTRACE_TARGET-} in
*--no-module* | *noclock*) skip_all "hooks use the system call here" ;;
*cortex-a9* | *imx6* | nios2*) ;;
*) skip_all "this processor has a counter of its own" ;;
esac

SOURCE=/sys/devices/system/clocksource/clocksource0/current_clocksource

info() {
	"$SLEDTRACE" info -i "$TRACE" | sed -n "s/^$1  *//p"
}

# The program's own readings lie outside the hooks'.
is_timed_right() {
	expect_calls ordeal 1 brief 200 || return
	ours=$(field ordeal total_ns) theirs=$(printed took)
	at_least "the time" "$1" "$ours" && at_most "the time" $((theirs + theirs / 50)) "$ours" &&
		at_most "the short calls" 1000000000 "$(field brief total_ns)"
}

survives() {
	start_target "$BIN/timed" "$@" && start_recording && go && finish_target &&
		finish_recording && is_timed_right 990000000
}

# The counter then reads as it did, and nothing but its high word tells of the sleep.
sleeps_for_wraps() {
	"$SLEDTRACE" record -o "$TRACE" -- "$BIN/timed" sleep 1 >/dev/null || return
	hz=$(info frequency)
	ns=$(($1 * (4294967296 * 1000000000 / ${hz% Hz})))
	start_target "$BIN/timed" sleep "$ns" && start_recording || return
	kill -STOP "$recorder"
	go && finish_target
	kill -CONT "$recorder"
	finish_recording && is_timed_right $((ns - 1000000))
}

case $SLEDTRACE_TARGET in
*--icount*) check "a thread sleeps for exactly one wrap" sleeps_for_wraps 1 ;;
*) skip "a thread sleeps for exactly one wrap" "only --icount makes that quick" ;;
esac

case $SLEDTRACE_TARGET in nios2*) tap_done ;; esac

check "the counter cannot be written, run or inherited" survives abuse

names_coarse_counter() {
	"$SLEDTRACE" report -i "$TRACE" | grep "^# the $(info clock) ticks every"
}
check "the report names it as coarse" names_coarse_counter

leaves_nothing() {
	start_target "$BIN/forever" && start_recording -f tick && go &&
		grep 'r--s.*sledtrace' "/proc/$target/maps" && ! rmmod sledtrace || return
	kill_recorder
	reload_module && ! grep '\[sledtrace\]' "/proc/$target/maps" && is_alive "$target"
}
check "a killed recorder leaves no page, and the module can go" leaves_nothing
end_target

without_module() {
	"$SLEDTRACE" record --attach ptrace -o "$TRACE" -- "$BIN/timed" sleep 1 &&
		expect clock clock_gettime "$(info clock)"
}
check "ptrace maps no counter" without_module

if [ "${SLEDTRACE_TARGET%--icount*}" = "$SLEDTRACE_TARGET" ] &&
		[ -e /sys/class/rtc/rtc0/wakealarm ] &&
		grep -q freeze /sys/power/state; then
	check "a suspend is left out, as from the kernel's clock" survives suspend
else
	skip "a suspend is left out" "nothing would wake this board"
fi

# The program's own clock may now be jiffies, which a loaded emulator loses. A false wrap is minutes.
outlasts_source() {
	start_target "$BIN/timed" source "$1" && start_recording && go && finish_target &&
		finish_recording && expect_calls ordeal 1 brief 200 &&
		at_least "the time" 990000000 "$(field ordeal total_ns)" &&
		at_most "the time" 30000000000 "$(field ordeal total_ns)"
}

is_refused() {
	fails_with "not the kernel's clock source" \
		"$SLEDTRACE" record --clock counter -o "$TRACE" -- "$BIN/timed" sleep 1
}

ends_with_switches() {
	start_target "$BIN/timed" source "$1" && start_recording --off-cpu && go &&
		recording_fails 'changed its clock source' && finish_target
}

first=$(cat $SOURCE)
other=$(tr ' ' '\n' <"${SOURCE%/*}/available_clocksource" | grep -vx -e "$first" -e '' | head -n 1)
if [ -n "$other" ]; then
	check "another clock source changes no time" outlasts_source "$other"
	check "a timer that is not the clock source is refused" is_refused
	echo "$first" >$SOURCE
	check "the kernel's times are not mixed in after such a change" ends_with_switches "$other"
	echo "$first" >$SOURCE
else
	skip "another clock source" "there is none; 'highres=off nohz=off' offers jiffies"
fi

tap_done
