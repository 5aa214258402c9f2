# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# The board's half of scripts/bench. Under --icount, a nanosecond is an instruction.

set -e

row() {
	printf '%-44s %8s %s\n' "$@"
}

record() {
	sledtrace record -o trace "$@" 2>messages || {
		cat messages >&2
		exit 1
	}
}

info() {
	sledtrace info -i trace | awk -v key="$1" '$1 == key { print $2 }'
}

# cost LABEL PROGRAM CALLS [OPTION]...: a figure counts only if every call reached the file.
cost() {
	label=$1 program=./$2 calls=$3
	shift 3
	alone=$("$program" "$calls")
	traced=$(record -f callee "$@" -- "$program" "$calls")
	made=$((calls + calls / 4))
	if [ "$(info calls) $(info lost)" != "$made 0" ]; then
		echo "$label: $(info calls) of $made calls were recorded, and $(info lost) lost" >&2
		exit 1
	fi
	tenths=$(($(wc -c <trace) * 10 / made))
	row "$label" $(((traced - alone + calls / 2) / calls)) \
		"instructions and $((tenths / 10)).$((tenths % 10)) bytes a call"
	rm trace
}

stall() {
	record -f callee -- ./nops 1 >/dev/null
	row "longest stall, 1 function" "$(info stall)" "thousand instructions"
	record -- ./many 1 >/dev/null
	row "longest stall, 10,000 functions" "$(info stall)" "thousand instructions"
}

free_memory() {
	awk '$1 == "MemFree:" { print $2 }' /proc/meminfo
}

# Everything that the board gives up, not only buffers. The threads fill their rings many times.
memory() {
	./nops 100000 4 >finished &
	target=$!
	sleep 1
	before=$(free_memory)
	sledtrace record -p $target -f callee -o /dev/null 2>messages &
	until grep -q tracing messages; do sleep 0.1; done
	kill -USR1 $target
	until [ "$(wc -l <finished)" -eq 4 ]; do sleep 0.1; done
	row "memory for four threads, with the tool" $((before - $(free_memory))) KiB
	kill $target
	wait $!
}
