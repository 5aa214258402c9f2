#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# A stripped program is traced with symbols from a debug file or a hook list.

# shellcheck source=selftests/record/lib.sh
. ../record/lib.sh

LIST=$TAP_TMP/list

ticks() {
	start_recording "$@" && sleep 0.3 && stop_recording && [ "$(field tick calls)" -gt 0 ] &&
		expect "all calls" "$(field tick calls)" "$(field calls)"
}

refused() {
	pattern=$1
	shift
	fails_with "$pattern" "$SLEDTRACE" record -p "$target" -o "$TRACE" -d 0.1 "$@"
}

start_target "$BIN/forever.stripped"
go
code=$(code_checksum "$target")
check "its functions have no names" refused "no function .* matches 'tick'" -f tick
check "until a debug file gives them" ticks -f tick --sysroot sysroot

"$SLEDTRACE" list --hooks -f tick "$BIN/forever" >"$LIST"
check "or a hook list" ticks --hooks "$LIST"

awk 'BEGIN { printf "\357\273\277# from the host\r\n\r\n" }
     { $1 = toupper($1); $2 = toupper($2); printf "\t%s  # a remark\r\n \r\n", $0 }' "$LIST" >"$LIST.dos"
check "however it was saved" ticks --hooks "$LIST.dos"

sed 's/^file ../file 0000/' "$LIST" >"$LIST.other"
check "a list for another build is refused" refused 'for another build' --hooks "$LIST.other"

without_symbols() {
	start_recording --hooks "$LIST" --attach ptrace && kill_recorder &&
		[ "$code" != "$(code_checksum "$target")" ] && "$SLEDTRACE" detach -p "$target" &&
		expect code "$code" "$(code_checksum "$target")"
}
check "detach restores the code without the list" without_symbols
end_target

tap_done
