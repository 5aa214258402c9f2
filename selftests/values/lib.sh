# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh

# shellcheck source=selftests/record/lib.sh
. ../record/lib.sh

CALLS=$TAP_TMP/calls

# Puts the lines of the tree in $CALLS, without their times, their nesting and any true address.
list_calls() {
	"$SLEDTRACE" replay -i "$TRACE" |
		sed -n 's| */\*.*\*/||; s/0x[0-9a-f]\{4,\}/ADDRESS/g; s/^[^|]*| *//p' >"$CALLS"
}

# run [OPTION]... -- PROGRAM [ARGUMENT]...
run() {
	"$SLEDTRACE" record -o "$TRACE" "$@" >"$OUTPUT" 2>"$MESSAGES" || {
		cat "$OUTPUT" "$MESSAGES"
		return 1
	}
	list_calls
}

# has_calls LINE...
has_calls() {
	for line; do
		grep -q -x -F -- "$line" "$CALLS" || {
			echo "missing: $line" && head -n 40 "$CALLS" && cat "$MESSAGES"
			return 1
		}
	done
}

has_dwarf() {
	! "$SLEDTRACE" record --dry-run -f main --args main -- "$BIN/fields" 2>&1 | grep -q 'without libdw'
}
