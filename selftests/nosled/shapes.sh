#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Ordinary compiler output is hooked by moving instructions, and restored.

# shellcheck source=selftests/record/lib.sh
. ../record/lib.sh

# A function that is shorter than a branch has a uprobe at best.
shapes() {
	trace_running "$1" -f 'shape_*' && grep -E 'hooked 0 by a sled, [89] by moving' "$MESSAGES" &&
		expect_same_output "$1" || return
	if grep "cannot hook 'shape_leaf'.*ends before.*no uprobe" "$MESSAGES"; then
		expect_calls shape_tail 100 shape_recurse 600 shape_frame 100 shape_early 100
	else
		shapes_are_exact 1
	fi
}

for program in shapes/*; do
	check "${program#shapes/}" shapes "$program"
done

second_entries() {
	trace_running "$BIN/entries" -f 'entry_*' --method patch &&
		expect_calls entry_2 100 entry_3 100 entry_4 100
}
[ ! -x "$BIN/entries" ] || check "a way in behind the first instruction stays open" second_entries

start_target "$BIN/forever"
code=$(code_checksum "$target")
cat "/proc/$target/maps" >"$TAP_TMP/maps"

dry_run() {
	"$SLEDTRACE" record --dry-run -p "$target" -o "$TRACE.dry" -f tick -f vfork | tee "$OUTPUT.dry" &&
		grep -E ' moved +tick$' "$OUTPUT.dry" &&
		grep -E ' moved entry-only +\[1\] +vfork$' "$OUTPUT.dry" &&
		grep '^\[1\] it inspects or keeps its return address' "$OUTPUT.dry" &&
		cmp "$TAP_TMP/maps" "/proc/$target/maps" && [ ! -e "$TRACE.dry" ]
}
check "a dry run shows each choice, and changes nothing" dry_run

# restored [OPTION]...
restored() {
	start_recording -f tick "$@" && [ "$code" != "$(code_checksum "$target")" ] && kill_recorder &&
		"$SLEDTRACE" detach -p "$target" && expect code "$code" "$(code_checksum "$target")"
}
go
check "the code is restored after kill -9" restored
check "also where ptrace has attached" restored --attach ptrace
end_target

# On every architecture this byte belongs to an instruction that would move.
breakpoint() {
	printf '\314' | dd of="/proc/$target/mem" bs=1 seek=$(($(printed tick) + 3)) conv=notrunc &&
		fails_with "cannot hook 'tick'.*differs from the file" \
			"$SLEDTRACE" record -p "$target" -o "$TRACE" -f tick -d 1
}
start_target "$BIN/forever"
check "code that differs from its file is left alone" breakpoint
if "$SLEDTRACE" list "$BIN/forever" -f tick --method uprobe | grep -q ' uprobe .*tick'; then
	check "by a uprobe too" fails_with "cannot hook 'tick'.*differs from the file" \
		"$SLEDTRACE" record -p "$target" -o "$TRACE" -d 1 -f tick --method uprobe
fi
end_target

tap_done
