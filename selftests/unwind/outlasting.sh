#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Returns that are still owed can be unwound, however and however often recordings have ended.
# shellcheck disable=SC2030,SC2031 # Each subshell has a plug-in of its own.

# shellcheck source=selftests/unwind/lib.sh
. ./lib.sh

# owed END PROGRAM SCENARIO...: the recording ends by END while calls are open.
owed() {
	end=$1 && shift
	start_paused "$@" && start_recording "$FILTER" && resume @inside && "$end" && resume &&
		finish_target && as_alone "$@"
}

# Another ring size takes another runtime, so one exception passes the pads of both.
# A recorder that ended in good order would take its pads off the stack.
two_runtimes() {
	set -- "$1" basic @start owed-twice basic
	start_paused "$@" && start_recording "$FILTER" && resume @outer && kill_recorder &&
		start_recording "$FILTER" --buffer 1M && resume @inside && kill_recorder && resume &&
		finish_target && as_alone "$@"
}

all_code() {
	grep 'r-xp .* /' "/proc/$target/maps" | while read -r range _; do
		first=$((0x${range%-*} / 4096))
		dd if="/proc/$target/mem" bs=4096 skip="$first" count=$((0x${range#*-} / 4096 - first)) \
			2>/dev/null
	done >"$TAP_TMP/code"
	[ -s "$TAP_TMP/code" ] && md5sum <"$TAP_TMP/code"
}

leaves_little() {
	start_paused "$BIN/cancels" @start cancel && before=$(all_code) &&
		start_recording "$FILTER" && stop_recording && size=$(memory "$target" VmSize) &&
		start_recording "$FILTER" && stop_recording &&
		expect "the code of every file" "$before" "$(all_code)" &&
		expect "VmSize" "$size" "$(memory "$target" VmSize)" && resume && finish_target
}

for flavour in $(basename "$BIN") static registered; do
	program=bin/$flavour/throws
	[ -f "$program" ] || continue
	# The first throw binds the unwinder's slots, and sorts a static program's tables.
	check "a throw after the detach, $flavour" owed stop_recording "$program" basic @start owed
	check "a first throw after kill -9, $flavour" owed kill_recorder "$program" @start owed fork
	check "a throw through two runtimes, $flavour" two_runtimes "$program"
done
check "a first backtrace after kill -9" owed kill_recorder "$BIN/cancels" @start owed cancel
for end in stop_recording kill_recorder; do
	check "a static program's backtrace after $end" \
		owed "$end" bin/static/cancels cancel @start owed cancel
done
check "a backtrace in the midst of an attach" \
	owed stop_recording "$BIN/cancels" callers busy @start @inside enough
for program in "$BIN/cancels" bin/static/cancels; do
	check "backtraces in the midst of a detach, $program" \
		owed stop_recording "$program" callers @start crowd
done

# The module closes the gate, and leaves the pads.
long_backtrace() (
	export PAUSE_DEEP=1
	owed "$1" bin/static/cancels @start huge && grep 'the last true' "$OUTPUT"
)
for end in stop_recording kill_recorder; do
	check "a very long one after $end" long_backtrace "$end"
done
if grep -q '^Seccomp:' /proc/self/status; then
	check "long ones after the detach, where mmap() would kill" \
		owed stop_recording "$BIN/cancels" callers @start @inside forbid-mmap callers huge
else
	skip "long ones after the detach, where mmap() would kill" "this kernel has no seccomp"
fi

# A new namespace has lookups of its own, which no guide has wrapped.
new_namespace() (
	export PLUGIN=libframes-gcc.so APART=1
	owed kill_recorder bin/frames-host @start owed
)

# The recorder is stopped. libunwind8 looks up no table for the second walk.
walks_twice() (
	export PLUGIN=libframes-nongnu.so
	set -- bin/frames-one @start owed frames
	start_paused "$@" && start_recording "$FILTER" --no-wait && resume @inside &&
		kill -STOP "$recorder" && resume && finish_target
	status=$?
	kill -CONT "$recorder"
	finish_recording && [ "$status" = 0 ] && as_alone "$@"
)

if [ -f bin/frames-host ]; then
	check "an unwinder that dlmopen() loads after kill -9" new_namespace
	check "one that walks a stack twice before the recorder has seen it" walks_twice
else
	skip "unwinders that come unseen" "Debian has no other unwinders for this build"
fi
check "no file's code changes, and a second recording adds nothing" leaves_little
tap_done
