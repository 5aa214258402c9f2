#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Functions that have no sled, among those that have.

# shellcheck source=selftests/record/lib.sh
. ./lib.sh

[ -x bin/uprobes ] || skip_all "this architecture has no uprobes"
[ -d /sys/bus/event_source/devices/uprobe ] || skip_all "this kernel has no uprobes"

exact() {
	trace_running bin/uprobes --method uprobe -f 'sled_*' -f 'probed_*' "$@" &&
		expect_calls sled_outer 1000 probed_middle 1000 sled_inner 2000 probed_leaf 2000 &&
		expect_returned sled_outer probed_middle sled_inner probed_leaf &&
		expect_same_output bin/uprobes
}

# Every one of the 1,000 trees must have this shape, so no other line may appear.
nested() {
	"$SLEDTRACE" replay -i "$TRACE" | sed -n 's/^[^|]*| //p' | sort | uniq -c |
		awk '{ count = $1; sub(/^ *[0-9]+ /, ""); gsub(/ /, "."); print count, $0 }' |
		sort >"$TAP_TMP/shape"
	sort <<-EOF | diff - "$TAP_TMP/shape"
		1000 sled_outer().{
		1000 ..probed_middle().{
		2000 ....sled_inner().{
		2000 ......probed_leaf();
		2000 ....}./*.sled_inner.*/
		1000 ..}./*.probed_middle.*/
		1000 }./*.sled_outer.*/
	EOF
}

check "uprobe and sled calls count exactly" exact
check "they nest in one tree" nested

has_best_clock() {
	best=$("$SLEDTRACE" doctor | sed -n 's/^record will use: .*, clock //p')
	expect "the clock" "$best" "$("$SLEDTRACE" info -i "$TRACE" | sed -n 's/^clock  *//p')"
}
check "and the sleds keep their clock" has_best_clock
check "they count with the direct transport too" exact --transport direct
check "and nest" nested
check "and with the system call's clock" exact --clock syscall
check "where they nest too" nested

alone() {
	trace_running bin/uprobes --method uprobe -f probed_leaf && expect_calls probed_leaf 2000 &&
		expect attach none "$(field attach)"
}
check "uprobes alone need no attach" alone

start_target bin/uprobes leader-exits
start_recording --method uprobe -f probed_leaf
check "they too keep a second recording out" fails_with 'already being recorded' \
	"$SLEDTRACE" record -p "$target" -o "$TAP_TMP/second" --method uprobe -f probed_leaf

main_exits() {
	go && recording_fails 'calls are missing'
}
check "their end with the main thread is reported" main_exits
end_target

# A slow machine may take so long that the recording ends with the error above.
last_calls() {
	start_target bin/uprobes leader-exits briefly && start_recording --method uprobe -f probed_leaf &&
		go && finish_target || return
	wait "$recorder"
	grep 'calls may be uncounted' "$MESSAGES" && make_report && expect flag true "$(field uncounted)"
}
check "even if the others end at once" last_calls

coroutines() {
	trace_running bin/uprobe-stacks --method uprobe -f probed_yield &&
		expect_calls probed_yield 200 && expect_same_output bin/uprobe-stacks
}
check "coroutines come to no harm" coroutines

# Each of these is called 100 times from ARM code and 100 times from Thumb code.
returns() {
	trace_running "$1" --method uprobe -f 'both_*' -f 'entry_*' -f 'jump_*' -f refused_loop &&
		expect_same_output "$1" || return
	for shape in switch conditional bare first_movw first_literal first_mul; do
		expect_calls "both_$shape" 200 && expect_returned "both_$shape" || return
	done
	expect_calls both_leaf 400 both_pop_one 400 both_mov 158 both_pool 200 &&
		expect_returned both_leaf both_pop_one both_mov
}

callbacks() {
	expect_calls both_thread 1 both_compare "$(printed comparisons)" &&
		expect_returned both_thread both_compare
}

# entry_only REASON FUNCTION...
entry_only() {
	reason=$1
	shift
	for function; do
		expect_calls "$function" 200 &&
			expect "entry-only calls" 200 "$(field "$function" entry_only)" &&
			grep "only the entries of '$function'.*$reason.*rebuild" "$MESSAGES" || return
	done
}

jumps() {
	expect_calls jump_away 200 jump_catcher 200 && expect_returned jump_catcher &&
		expect "returns of jump_away" 0 "$(field jump_away returned)"
}

if [ -x bin/uprobe-returns ]; then
	check "every kind of return reaches ARM and Thumb callers" returns bin/uprobe-returns
	check "and the C library" callbacks
	check "a constant that reads as a return is left alone" \
		expect returns 200 "$(field both_pool returned)"
	check "a tail call makes a function entry-only" \
		entry_only 'jumps to another' entry_tail entry_first_branch
	check "longjmp may leave a call" jumps
	check "a loop to the first instruction is refused" \
		grep "cannot hook 'refused_loop'.*loops back" "$MESSAGES"
	check "returns are found without mapping symbols" returns bin/uprobe-returns-stripped
	check "where such a constant makes a function entry-only" entry_only 'for certain' both_pool
fi

refused_if_warnings_panic() {
	start_target bin/uprobes
	echo 1 >/proc/sys/kernel/panic_on_warn
	fails_with panic_on_warn "$SLEDTRACE" record -p "$target" -o "$TRACE" -d 10ms \
		--method uprobe -f probed_leaf
	refused=$?
	echo 0 >/proc/sys/kernel/panic_on_warn
	end_target
	return "$refused"
}

case ${SLEDTRACE_TARGET-} in arm | 'arm '*)
	check "a kernel that panics at a warning gets no uprobe" refused_if_warnings_panic
esac

if [ -d bin/thumb ]; then
	start_target bin/no-sleds
	check "Thumb code is refused, with the way out" fails_with 'Thumb.*(rebuild|build)' \
		"$SLEDTRACE" record -p "$target" -o "$TRACE" --method uprobe -f tick
	go
	sleep 0.3
	check "and runs on" is_alive "$target"
	end_target
fi

tap_done
