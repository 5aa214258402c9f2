#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Attach and kill -9, again and again, on a process that checks its own results.

# shellcheck source=selftests/record/lib.sh
. ./lib.sh

# The code under test is the same on every board, and emulating a round takes over a second.
case ${SLEDTRACE_TARGET-} in
arm64* | nios2*) : "${ROUNDS:=20}" ;;
arm*) : "${ROUNDS:=80}" ;;
esac
: "${ROUNDS:=200}"

# In ms. An attach is over much sooner on the host, and a later kill is one of the other kind.
case ${SLEDTRACE_TARGET-} in host) LATEST_KILL=100 ;; *) LATEST_KILL=400 ;; esac

# Half of the kills come when the hooks are live, and half at some point on the way there.
one_round() {
	if [ $(($1 % 2)) -eq 0 ]; then
		start_recording --transport "$([ $(($1 % 8)) -eq 0 ] && echo direct || echo auto)" ||
			return
	else
		"$SLEDTRACE" record -p "$target" -o "$TRACE" 2>/dev/null &
		recorder=$!
		sleep "0.$(printf %03d $(($1 * 37 % LATEST_KILL)))"
	fi
	kill_recorder
	is_alive "$target"
}

rounds() {
	for round in $(seq "$1" "$2"); do
		one_round "$round" || return
	done
}

start_target "$BIN/busy" gentle
go
code=$(code_checksum "$target")
cp "$TAP_TMP/code" "$TAP_TMP/original"

is_patched() {
	start_recording && [ "$(code_checksum "$target")" != "$code" ] && sleep 0.5 && kill_recorder
}
check "a recording changes the code" is_patched

# Without the module, nobody is there to restore the code at once.
detach_after_kill() {
	start_recording && kill_recorder && "$SLEDTRACE" detach -p "$target" 2>&1 | grep removed
}

# The routine that ptrace puts after the code stays while a stack may still refer to it.
ROUTINE_BYTES=176
same_up_to_padding() {
	length=$(($(wc -c <"$TAP_TMP/original") - ROUTINE_BYTES))
	code_checksum "$target" && head -c "$length" "$TAP_TMP/code" >"$TAP_TMP/now" &&
		head -c "$length" "$TAP_TMP/original" | cmp - "$TAP_TMP/now"
}

# A thread gets a second lane and ring when a signal first falls inside a hook, which takes a while.
check "the target survives $((ROUNDS / 2)) rounds" rounds 1 $((ROUNDS / 2))
size=$(memory "$target" VmSize) resident=$(resident_kib "$target")
check "and as many more" rounds $((ROUNDS / 2 + 1)) "$ROUNDS"
if has_module; then
	check "its code is byte-identical" expect code "$code" "$(code_checksum "$target")"
else
	check "detach finds and removes the hooks" detach_after_kill
	check "its code is byte-identical, up to the padding" same_up_to_padding
fi
check "its address space has not grown" at_most VmSize "$size" "$(memory "$target" VmSize)"

# A hook that a kill overtakes touches a page or two of the memory that replaces its ring.
check "nor has its memory" at_most KiB $((resident + 64)) "$(resident_kib "$target")"

if has_module; then
	check "rmmod works while it lives on" reload_module
fi

traced_again() {
	start_recording && sleep 0.3 && stop_recording && [ "$(field outer returned)" -gt 0 ]
}
check "it can be traced again" traced_again

kill -TERM "$target"
check "all its results were right" finish_target

tap_done
