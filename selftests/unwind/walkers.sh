#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# However a stack walker is reached, it gives the frames that it does untraced; or no return is diverted.
# shellcheck disable=SC2119 # resume needs no place

# shellcheck source=selftests/unwind/lib.sh
. ./lib.sh

kept_before() {
	set -- "$1" keep @start walk walk
	start_paused "$@" && start_recording "$FILTER" && resume && finish_target && finish_recording &&
		! grep 'only.*entries.*unwind' "$MESSAGES" && as_alone "$@" && has_frames &&
		at_least "calls that returned" 16 "$(field '*' returned)"
}

# libgcc gets the C library's own lookup, after sledtrace has looked at its slot for the last time.
still_binding() {
	set -- "$BIN/throws" basic basic
	start_paused env LD_AUDIT=libauditor.so "$@" && start_recording -f 't_*' && resume && finish_target &&
		finish_recording && sed -i '/^@start/d' "$OUTPUT" && as_alone "$@" && expect_returned t_catch
}

crashes() {
	launch "$1" crash && as_alone "$1" crash && expect_calls t_crash 1 && has_frames
}

finds_frame() {
	launch "$1" raise raise && as_alone "$1" raise raise && expect_unwound t_raise 2
}

raises_past_uprobe() (
	OPTIONS='--method uprobe'
	only_entries 'handles exceptions' bin/raiser-gcc raise
)

# loads LIBRARY REASON
loads() (
	export PLUGIN="$1"
	only_entries "$2" bin/frames-host load
)

for program in bin/indirect-*; do
	case $program in
	*-inside-stripped)
		check "only entries, ${program#*-}" only_entries 'is stripped, and walks' "$program" keep walk ;;
	*)
		check "walkers that are kept on the heap, ${program#*-}" kept_before "$program" ;;
	esac
done
if [ -f bin/raiser-gcc ]; then
	for kind in gcc gcc-static; do
		check "a personality routine gets the true CFA, $kind" finds_frame "bin/raiser-$kind"
	done
	check "a stripped LuaJIT with its own libgcc has only entries" \
		only_entries 'has LuaJIT' bin/raiser-gcc-stripped raise
	if has_uprobes; then
		check "a file that raises exceptions gets no uretprobe" raises_past_uprobe
	else
		skip "a file that raises exceptions gets no uretprobe" "there are no uprobes"
	fi
fi
if [ -f bin/frames-host ]; then
	if LD_AUDIT=libauditor.so "$BIN/throws" basic </dev/null | grep -q '^@start'; then
		check "a lookup that is being bound throughout the attach" still_binding
	else
		skip "a lookup that is being bound throughout the attach" "this libgcc binds at its start"
	fi
	for kind in gcc llvm nongnu; do
		check "a crash in a moved instruction, $kind" crashes "bin/frames-$kind"
	done
	check "a crash reporter leaves only entries" loads libbreakpad.so "has Breakpad"
	check "so does a file that looks up tables by itself" loads libreporter.so "has an unwinder"
fi
tap_done
