#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# --depth, --beneath and --thread keep exactly the calls that they name. See programs/tree.c.

# shellcheck source=selftests/record/lib.sh
. ../record/lib.sh

# keeps KIND 'OUTER MIDDLE SIDE LEAF' OPTION...: those thousands of calls.
keeps() {
	program=bin/$1/tree counts=$2
	shift 2
	trace_running "$program" -f outer -f middle -f side -f leaf "$@" || return
	# shellcheck disable=SC2086 # a list of numbers
	set -- $counts
	expect_calls outer $(($1 * 1000)) middle $(($2 * 1000)) side $(($3 * 1000)) leaf $(($4 * 1000)) &&
		expect "calls that returned" "$(field calls)" "$(field '*' returned)"
}

by_id() {
	start_target "$BIN/tree" && start_recording -f outer --thread "$target" && go &&
		finish_target && finish_recording && expect_calls outer 1000 &&
		"$SLEDTRACE" report -i "$TRACE" | grep -e "--thread $target"
}

# A hook list can make a function entry-only, whose trampoline opens no frame.
entries_at_the_limit() {
	"$SLEDTRACE" list --hooks "$BIN/tree" -f outer -f side -f leaf |
		sed '/ leaf$/s/^function/entry-only/' >"$TAP_TMP/hooks"
	trace_running "$BIN/tree" --hooks "$TAP_TMP/hooks" --depth 2 && expect_calls leaf 4000 &&
		expect "its entry-only calls" 4000 "$(field leaf entry_only)"
}

# The stopped reader lets the ring fill. What is lost is counted by the same rule.
losses() {
	start_target "$BIN/tree" &&
		start_recording -f outer -f middle -f leaf --beneath middle \
			--args leaf@int,int,int,int,int,int,int,int \
			--buffer 64K --transport direct --no-wait &&
		kill -STOP "$recorder" && go && finish_target && kill -CONT "$recorder" &&
		finish_recording && [ "$(field lost)" -gt 0 ] &&
		expect "recorded and lost" 8000 $(($(field calls) + $(field lost)))
}

refused() {
	message=$1
	shift
	fails_with "$message" "$SLEDTRACE" record -o "$TRACE" "$@" -- "$BIN/tree"
}

for kind in $(flavours); do
	check "$kind: --depth 3 beneath a recursive function" keeps "$kind" '0 6 2 4' \
		--beneath middle --beneath side --depth 3
done
for kind in "${BIN##*/}" $(flavours | grep xray); do
	check "$kind: --depth" keeps "$kind" '2 2 2 2' --depth 2
	check "$kind: --beneath" keeps "$kind" '0 6 0 2' --beneath middle
done
check "--thread, by name" keeps "${BIN##*/}" '1 3 1 4' --thread 'work*'
check "--thread, by ID, which the report mentions" by_id
check "entry-only calls past the depth are left out too" entries_at_the_limit
check "lost calls are those that were selected" losses
check "a depth that is no number" refused "depth: 'deep'.*from 1" --depth deep
check "a root that is not traced" refused "beneath: no traced function matches 'side'" -f leaf --beneath side
check "it says that the root is not chosen" refused "not chosen; name it with -f" -f leaf --beneath side
check "or that there is no such function" refused "list' shows the names" -f leaf --beneath typo
check "a thread that is not there" refused "no thread whose ID or name is 'idler'" --thread idler
check "a depth with no exits" refused 'entry-only' --depth 2 --entry-only

tap_done
