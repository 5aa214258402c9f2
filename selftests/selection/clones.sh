#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# A function is what the source calls so, however the compiler and the linker have cut it up.

# shellcheck source=selftests/record/lib.sh
. ../record/lib.sh

record() {
	program=$1 && shift
	"$SLEDTRACE" record -o "$TRACE" "$@" -- "$program" 2>"$MESSAGES" && make_report
}

# has PROGRAM NAME SYMBOL: 'list -f NAME' shows that clone. Otherwise a test would prove nothing.
has() {
	"$SLEDTRACE" list "$1" -f "$2" | grep " $3" || ! echo "$1 has no $3"
}

# Of the 300 calls of split(), 100 go to its part, 100 through its head, and 100 end there.
# again(-1) is inlined when it is called by name: 6 calls through the pointer, and 7 + 1 by name.
counted_once() {
	has "$1" split split.part && has "$1" again again.part && has "$1" scaled scaled.constprop &&
		has "$1" second_of second_of.isra &&
		record "$1" -f split -f again -f scaled -f second_of -f 'mostly_*' &&
		expect_calls split 300 again 14 scaled 100 second_of 100 mostly_warm 100 &&
		expect "all calls" 614 "$(field calls)" && expect_returned split again
}

by_default() {
	record bin/clones-sled -x scaled && expect_calls split 300 again 14 mostly_warm 100 &&
		! grep 'scaled\|\.cold' "$REPORT" &&
		"$SLEDTRACE" report -i "$TRACE" --callers split | grep '^ *300 .* run'
}

by_symbol() {
	record bin/clones-plain -f split.part.0 && expect_calls split.part.0 200
}

entries_only() {
	record bin/clones-plain -f split --entry-only && expect_calls split 200 split.part.0 200
}

beneath() {
	record bin/clones-plain -f scaled -f second_of --beneath scaled && expect_calls scaled 100 &&
		expect "all calls" 100 "$(field calls)"
}

values() {
	record bin/clones-plain -f scaled -f split --args scaled --args split &&
		"$SLEDTRACE" replay -i "$TRACE" >"$OUTPUT" && grep "no values for 'split.part" "$MESSAGES" &&
		grep -F 'scaled(unused=..., factor=..., value=139);' "$OUTPUT" && grep -F 'split(x=99);' "$OUTPUT"
}

hook_list() {
	"$SLEDTRACE" list --hooks -f split bin/clones-plain >"$TAP_TMP/hooks" &&
		record bin/clones-stripped --hooks "$TAP_TMP/hooks" && expect_calls split 300
}

namesakes() {
	has bin/namesakes step 'step\.' && record bin/namesakes -f step &&
		expect "their calls" "3 5" "$("$SLEDTRACE" report -i "$TRACE" | awk '/step/ { print $1 }' | sort | xargs)"
}

folded() {
	record "$@" && expect_calls 'on_read or on_fault or __on_idle' 11 flush 1 &&
		grep "'on_read or on_fault or __on_idle' in folded.*a call may be of" "$MESSAGES" &&
		"$SLEDTRACE" export -i "$TRACE" --format folded | grep '^\(.*;\)*on_read or on_fault or __on_idle ' &&
		"$SLEDTRACE" report -i "$TRACE" --callers on_fault | grep '^ *11 '
}

folded_by_list() {
	"$SLEDTRACE" list -f on_fault bin/folded | grep ' on_read or on_fault or __on_idle$' &&
		"$SLEDTRACE" list --hooks -f on_fault -f flush bin/folded >"$TAP_TMP/hooks" &&
		folded bin/folded-stripped --hooks "$TAP_TMP/hooks"
}

folded_values() {
	record bin/folded -f on_fault --args on_fault && grep "no values for 'on_fault'" "$MESSAGES" &&
		! "$SLEDTRACE" replay -i "$TRACE" | grep 'size=\|code='
}

vanished() {
	has "$1" on_seek 'on_seek\.' && record "$1" -f 'on_*' && expect "all calls" 3 "$(field calls)" &&
		expect remarks 1 "$(grep -c 'may have folded' "$MESSAGES")" &&
		grep "'on_open.*GCC may have folded on_close into it" "$MESSAGES" &&
		"$SLEDTRACE" report -i "$TRACE" | grep '^# 1 function may have the calls of others'
}

for build in plain sled calls; do
	check "$build: each call of a function counts once, whichever clone it enters" \
		counted_once "bin/clones-$build"
done
check "-x and the views know clones by their function too" by_default
check "a clone can still be chosen by its own symbol" by_symbol
check "with no exits, a part is not added to its head" entries_only
check "--beneath" beneath
check "a hook list has the clones" hook_list
check "static functions of one name stay apart" namesakes
if [ -x bin/folded ]; then
	check "folded functions have all their names, and an alias only one" \
		folded bin/folded -f on_fault -f flush
	check "in a hook list too" folded_by_list
	check "and no values, which might be the other's" folded_values
else
	skip "folded functions" "there is no gold for this architecture"
fi
if record bin/clones-plain -f scaled --args scaled || ! grep -q 'without libdw' "$MESSAGES"; then
	check "a function that GCC has folded away is found by its DWARF" vanished bin/vanished
	check "also under -flto" vanished bin/vanished-lto
	check "a clone's arguments are read from where its DWARF has them" values
else
	skip "a clone's arguments" "this build has no libdw"
fi

tap_done
