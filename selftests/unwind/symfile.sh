#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# With a symfile, gdb shows every caller of a traced process and of its core dump.

# shellcheck source=selftests/unwind/lib.sh
. ./lib.sh

command -v gdb >/dev/null || skip_all "gdb is not installed"

SYMFILE=$TAP_TMP/symbols
EXPECTED="t_owed sledtrace_return_pad t_owed_twice sledtrace_return_pad t_catch sledtrace_return_pad"

debug() {
	gdb -q -nx -batch -iex 'set debuginfod enabled off' -ex "add-symbol-file $SYMFILE" "$@" 2>&1
}

# has_callers GDB-ARGUMENT...
has_callers() {
	debug -ex bt "$@" | tee "$TAP_TMP/gdb"
	names=$(sed -n 's/^#[0-9]* *0x[0-9a-f]* in \([^ (]*\).*/\1/p' "$TAP_TMP/gdb" | xargs)
	case $names in *'??'*) return 1 ;; *"$EXPECTED "*main) ;; *) return 1 ;; esac
}

# Steps from a hooked function's entry until its return is through, with a backtrace each time.
every_instruction() {
	cat >"$TAP_TMP/script" <<-'END'
		break t_work
		continue
		delete
		set $i = 0
		while $i++ < 1500
		stepi
		echo step\n
		bt
		end
		kill
	END
	debug -x "$TAP_TMP/script" -p "$target" >"$TAP_TMP/gdb"
	expect "steps" 1500 "$(grep -c '^step' "$TAP_TMP/gdb")" &&
		expect "backtraces that reach main" 1500 "$(grep -c '^#.* in main ' "$TAP_TMP/gdb")" &&
		! grep -m 5 -B 3 '^#.*??' "$TAP_TMP/gdb" &&
		for name in stub_of_t_leaf hook_entry hook_return return_pad; do
			grep -q "^#0 .* sledtrace_$name" "$TAP_TMP/gdb" || return
		done
}

start_paused "$BIN/throws" @start owed-twice
check "a process that was never recorded is refused" \
	fails_with "has none of sledtrace's code" "$SLEDTRACE" symfile -p "$target" -o "$SYMFILE"
start_recording "$FILTER" && resume @outer && resume @inside
check "a symfile is written" "$SLEDTRACE" symfile -p "$target" -o "$SYMFILE"
check_equal "readelf finds no fault in it" "" "$(readelf -a -w "$SYMFILE" 2>&1 >/dev/null)"
check "a running process" has_callers -ex "gcore $TAP_TMP/core" -p "$target"
stop_recording && resume && finish_target
check "its core dump" has_callers "$BIN/throws" "$TAP_TMP/core"

start_paused bin/bare/throws @start owed-twice && start_recording -f '*' --method patch &&
	resume @outer && resume @inside && "$SLEDTRACE" symfile -p "$target" -o "$SYMFILE" 2>/dev/null
check "with moved instructions, in libraries too" has_callers -ex "gcore $TAP_TMP/core" -p "$target"
stop_recording && resume && finish_target
check "its core dump" has_callers bin/bare/throws "$TAP_TMP/core"

for program in bin/samples-*; do
	start_paused "$program" @start && start_recording "$FILTER" --no-wait && resume &&
		"$SLEDTRACE" symfile -p "$target" -o "$SYMFILE" 2>/dev/null
	check "every instruction of ${program#*-} hooks" every_instruction
	end_target
	wait "$recorder"
done
tap_done
