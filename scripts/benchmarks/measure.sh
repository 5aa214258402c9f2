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
	if ! sledtrace report -i trace --json | grep -q "\"returned\": ${made}[,}]"; then
		echo "$label: not every call has its return" >&2
		exit 1
	fi
	tenths=$(($(wc -c <trace) * 10 / made))
	row "$label" $(((traced - alone + calls / 2) / calls)) \
		"instructions and $((tenths / 10)).$((tenths % 10)) bytes a call"
	rm trace
}

# left_out LABEL RECORDED NS CALLS: the trace must have just RECORDED calls.
left_out() {
	if [ "$(info calls) $(info lost)" != "$2 0" ]; then
		echo "$1: $(info calls) calls were recorded instead of $2, and $(info lost) lost" >&2
		exit 1
	fi
	row "left out by $1" $((($3 + $4 / 2) / $4)) "instructions a call"
	rm trace
}

# selection_costs CALLS: each call of "nested" makes two more, which --depth 1 leaves out.
selection_costs() {
	calls=$1
	outer=$(record -f callee -- ./nested "$calls")
	all=$(record -f 'callee*' --depth 1 -- ./nested "$calls")
	left_out --depth $((calls + calls / 4)) $((all - outer)) $((2 * calls))

	alone=$(./nops "$calls")
	traced=$(record -f callee -f idle_root --beneath idle_root -- ./nops "$calls")
	left_out --beneath 0 $((traced - alone)) "$calls"

	outer=$(record -f callee --beneath callee -- ./nested "$calls")
	all=$(record -f 'callee*' --beneath callee -- ./nested "$calls")
	row "kept by --beneath" $(((all - outer + calls) / (2 * calls))) "instructions a call"
	rm trace

	rm messages
	./nops "$calls" 1 >finished &
	target=$!
	sleep 1
	sledtrace record -p $target -f callee --thread $target -o trace 2>messages &
	until grep -qs tracing messages; do sleep 0.1; done
	kill -USR1 $target
	until [ -s finished ]; do sleep 0.1; done
	kill $target
	wait $!
	left_out --thread 0 $(($(cat finished) - alone)) "$calls"
}

# value_costs CALLS: callee() never returns 0.
value_costs() {
	cost "with an argument and a result" nops "$1" --args callee@int=int
	traced=$(record -f callee --args callee@=int --when 'callee:ret==0' -- ./nops "$1")
	left_out "its result" 0 $((traced - alone)) "$1"
}

# flight_cost LABEL PROGRAM CALLS [OPTION]...: against streaming, which is measured again beside it.
flight_cost() {
	label=$1 program=./$2 calls=$3
	shift 3
	alone=$("$program" "$calls")
	streamed=$(record -f 'callee*' "$@" -- "$program" "$calls")
	made=$(info calls)
	lost=$(info lost)
	rm trace
	kept=$(record -f 'callee*' --flight 1M --trigger 'callee*:1' "$@" -- "$program" "$calls")
	forgotten=$(sledtrace report --json -i trace | sed -n 's/.*"forgotten": \([0-9]*\).*/\1/p')
	if [ "$(($(info calls) + forgotten)) $(info lost) $lost" != "$made 0 0" ]; then
		echo "$label: calls are missing" >&2
		exit 1
	fi
	rm trace
	timed=$((made * 4 / 5))
	row "$label" $(((kept - alone + timed / 2) / timed)) \
		"instructions a call; streaming $(((streamed - alone + timed / 2) / timed))"
}

# why_cost LABEL WORK COUNT OPTION: in the traced process, in the recorder, and in another process.
why_cost() {
	label=$1 work=$2 count=$3 option=$4
	alone=$(./kernel-work "$work" "$count")
	traced=$(record -f callee "$option" -- ./kernel-work "$work" "$count")
	if grep 'were lost\|going on without\|--why: ' messages >&2; then
		exit 1
	fi
	bytes=$(($(wc -c <trace) / count))
	: >messages
	./kernel-work idle 1 &
	target=$!
	sleep 0.1
	sledtrace record -p $target -f callee "$option" -o trace 2>messages &
	until grep -q tracing messages; do sleep 0.1; done
	other=$(./kernel-work "$work" "$count")
	kill $target
	wait $!
	own=$((${traced#* } - ${alone#* }))
	row "$label, $option" $own "instructions, $((${traced% *} - ${alone% *} - own)) in the recorder, $((${other#* } - ${alone#* })) elsewhere, ${alone#* } untraced; $bytes bytes"
}

why_costs() {
	for jit in 1 0; do
		echo $jit >/proc/sys/net/core/bpf_jit_enable
		why_cost "system call, JIT $jit" syscall 20000 --why
		why_cost "switch and 2 calls, JIT $jit" switch 6000 --why
		why_cost "switch and 2 calls, JIT $jit" switch 6000 --off-cpu
		why_cost "page fault, JIT $jit" fault 20000 --why
	done
}

# resident_kib PID: the count in /proc/PID/status lags by up to 64 pages a thread.
resident_kib() {
	awk '$1 == "Anonymous:" { print $2 }' "/proc/$1/smaps_rollup"
}

# Each round starts four more threads, which make 500,000 calls and end.
flight_memory() {
	./nops 100000 4 >finished &
	target=$!
	sleep 1
	sledtrace record -p $target -f callee --flight 1M --off-cpu -o trace 2>messages &
	until grep -q tracing messages; do sleep 0.1; done
	for round in $(seq 100); do
		kill -USR1 $target
		until [ "$(wc -l <finished)" -eq $((4 * round)) ]; do
			kill -0 $target || exit
			sleep 0.1
		done
		case $round in 2 | 10 | 100)
			row "--flight 1M after $((round / 2)) million calls" \
				"$(resident_kib $!)" "KiB of the tool's own"
			;;
		esac
	done
	kill $target
	wait $!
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
