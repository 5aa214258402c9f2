# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# Starts targets and recordings, and reads their results. A test script sources only this.

# shellcheck source=selftests/lib/tap.sh
. ../lib/tap.sh

[ -f bin/usual ] || skip_all "this build has no test programs for its architecture"

BIN=$PWD/bin/$(cat bin/usual)
TRACE=$TAP_TMP/trace
OUTPUT=$TAP_TMP/output
MESSAGES=$TAP_TMP/messages
REPORT=$TAP_TMP/report
export BIN

# flavours: the folders under bin/, each with every program built in one way.
flavours() {
	for folder in bin/*/; do
		if [ "$folder" = bin/compat/ ] && ! grep -q '^KernelPageSize: *4 kB' /proc/self/smaps; then
			diag "compat is left out: Debian's 32-bit programs need pages of 4 KiB" >&2
		else
			basename "$folder"
		fi
	done
}

has_module() {
	[ -c /dev/sledtrace ]
}

# wait_for PATTERN FILE PID: until FILE has PATTERN; fails if PID ends first, or after two minutes.
wait_for() {
	./await "$@"
}

is_alive() {
	read -r state 2>/dev/null <"/proc/$1/stat" || return
	case $state in *") Z "*) return 1 ;; esac
}

# start_target PROGRAM [ARGUMENT]...: sets $target, which is then waiting in wait_for_go().
start_target() {
	: >"$OUTPUT"
	WAIT_FOR_GO=1 "$@" >>"$OUTPUT" 2>&1 &
	target=$!
	wait_for '^ready' "$OUTPUT" "$target"
}

# start_recording [OPTION]...: attaches to $target, and sets $recorder.
start_recording() {
	: >"$MESSAGES"
	"$SLEDTRACE" record -p "$target" -o "$TRACE" "$@" 2>>"$MESSAGES" &
	recorder=$!
	wait_for '^sledtrace: tracing [0-9]* function' "$MESSAGES" "$recorder" || {
		end_target
		return 1
	}
}

go() {
	kill -USR1 "$target"
}

end_target() {
	kill -KILL "$target" 2>/dev/null
	wait "$target" 2>/dev/null || :
}

# finish_recording: waits for the recorder, and makes the report that the functions below read.
finish_recording() {
	wait "$recorder" || {
		echo "record ended with status $?:" && cat "$MESSAGES"
		return 1
	}
	make_report
}

# recording_fails PATTERN: the recorder ends with that error, and not by a signal.
recording_fails() {
	wait "$recorder"
	set -- "$1" $?
	cat "$MESSAGES"
	expect "the status of record" 1 "$2" && grep -q -- "$1" "$MESSAGES"
}

# signal_recorder SIGNAL: it dies of KILL, and ends in good order on any other.
signal_recorder() {
	kill "-$1" "$recorder" || return
	wait "$recorder"
	set -- "$1" $?
	case $1 in KILL) expect "the status of record" 137 "$2" ;; *) expect "its status" 0 "$2" ;; esac
}

make_report() {
	"$SLEDTRACE" report --json -i "$TRACE" >"$REPORT"
}

stop_recording() {
	kill -TERM "$recorder" && finish_recording
}

# finish_target: lets the target run to its end, which must be a good one.
finish_target() {
	wait "$target" || {
		echo "the target ended with status $?:" && cat "$OUTPUT"
		return 1
	}
}

# trace_running PROGRAM [OPTION]...: attaches, and records all that it does after wait_for_go().
trace_running() {
	start_target "$1" && shift && start_recording "$@" && go && finish_target && finish_recording
}

# field [FUNCTION] NAME: from the report.
field() {
	bin/json-field "$@" <"$REPORT"
}

# printed NAME: the number that the target printed after NAME.
printed() {
	sed -n "s/^$1 //p" "$OUTPUT"
}

# expect WHAT EXPECTED ACTUAL
expect() {
	[ -n "$2" ] && [ "$2" = "$3" ] && return
	echo "$1: expected '$2', got '$3'"
	return 1
}

# at_least WHAT BOUND ACTUAL
at_least() {
	[ "$3" -ge "$2" ] || ! echo "$1: expected at least $2, got '$3'"
}

# at_most WHAT BOUND ACTUAL
at_most() {
	[ "$3" -le "$2" ] || ! echo "$1: expected at most $2, got '$3'"
}

# expect_calls FUNCTION COUNT [FUNCTION COUNT]...: exactly those calls, and nothing lost.
expect_calls() {
	bin/json-field --calls "$@" <"$REPORT"
}

# expect_returned FUNCTION...: each was called, and every call has its exit.
expect_returned() {
	bin/json-field --returned "$@" <"$REPORT"
}

# shapes_are_exact COPIES: of shapes.c, each run once.
# The hooked file may be static, and hold a C library that has sleds of its own.
shapes_are_exact() {
	expect_calls shape_leaf $((400 * $1)) shape_tail $((100 * $1)) shape_recurse $((600 * $1)) \
		shape_doubles $((100 * $1)) shape_wide $((100 * $1)) shape_many $((100 * $1)) \
		shape_variadic $((100 * $1)) shape_frame $((100 * $1)) shape_early $((100 * $1)) &&
		expect "calls that returned" "$(field calls)" "$(field '*' returned)"
}

# expect_same_output PROGRAM [ARGUMENT]...: the target printed what the program does alone.
expect_same_output() {
	"$@" >"$TAP_TMP/alone" && [ -s "$OUTPUT" ] && cmp "$TAP_TMP/alone" "$OUTPUT"
}

# code_checksum PID: of all the code that is mapped from the program's file; empty if unreadable.
code_checksum() {
	grep "r-xp .* $(readlink "/proc/$1/exe")\$" "/proc/$1/maps" | while read -r range _; do
		first=$((0x${range%-*} / 4096))
		dd if="/proc/$1/mem" bs=4096 skip=$first count=$((0x${range#*-} / 4096 - first)) \
			2>/dev/null
	done >"$TAP_TMP/code"
	[ -s "$TAP_TMP/code" ] && md5sum <"$TAP_TMP/code"
}

# memory PID FIELD: in KiB, from /proc/PID/status.
memory() {
	awk -v key="$2:" '$1 == key { print $2 }' "/proc/$1/status"
}

# resident_kib PID: RssAnon lags, since on Linux 6.1 each thread may keep 64 faults to itself.
resident_kib() {
	awk '$1 == "Anonymous:" { print $2 }' "/proc/$1/smaps_rollup"
}

# kill_recorder: the worst way to end a recording.
kill_recorder() {
	kill -KILL "$recorder"
	wait "$recorder" 2>/dev/null || :
}

# reload_module: rmmod may be refused for a moment after a tracer was killed.
reload_module() {
	for _ in 1 2 3 4 5 6 7 8 9 10; do
		rmmod sledtrace
		has_module || break
		sleep 0.2
	done
	! has_module && insmod /lib/modules/sledtrace.ko
}
