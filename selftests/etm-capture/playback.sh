#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Real trace from ../shared/etm, played back through both interfaces.

# shellcheck source=lib.sh
. ./lib.sh

[ -d real ] || skip_all "../shared/etm was absent when the tests were built"

PTM=$TAP_TMP/ptm
PTM_CODE=real/mem_Cortex-A15_0_1_RO_CODE.bin
./tracer frame real/PTM_0_2.bin >"$PTM"
"$SLEDTRACE" etm decode --ranges "$PTM" --memory $PTM_CODE@0x80000278 \
	--reg ETMCR=0x20000400,ETMIDR=0x411cf312,ETMCCER=0x34c01ac2 >"$PTM.ranges"

# The count is OpenCSD's. The code is anonymous memory of the target, so the capture must carry it.
whole_ptm() {
	standin control=0x20000400 sink_size=65536 && capture_of "$PTM" --via "$1" &&
		"$SLEDTRACE" etm decode --ranges "$TRACE" | cmp - "$PTM.ranges" &&
		same 192073 "$(total instructions)" && same 0 "$(total gaps)" &&
		"$SLEDTRACE" report --json -i "$TRACE" | grep "\"transport\": \"$1\""
}

# Under perf a wrap also stops the event, which is a second loss.
wrapped_ptm() {
	losses=1
	[ "$1" = sysfs ] || losses=2
	standin control=0x20000400 && capture_of "$PTM" --via "$1" || return
	"$SLEDTRACE" etm decode --ranges "$TRACE" >"$TAP_TMP/ranges"
	lines=$(wc -l <"$TAP_TMP/ranges")
	[ "$lines" -gt 1000 ] && tail -n "$lines" "$PTM.ranges" | cmp - "$TAP_TMP/ranges" &&
		same "$losses $losses" "$(total lost) $(total gaps)"
}

# A wrap stops a perf event, and 1 MiB of trace takes its ring all the way round.
perf_streams() {
	standin control=0x20000400 sink_size=32768 && start_capture || return
	cat "$PTM" "$PTM" >"$TAP_TMP/twice"
	play "$TAP_TMP/twice" && sleep 2
	for _ in $(seq 40); do
		play "$PTM" || return
	done
	stop_capture && same 2 "$(total lost)" && same 41 $(($(total instructions) / 192073))
}

etm3() {
	standin control=0x10001860 id=0x410cf250 ccer=0x344008f2 sink_size=32768 &&
		capture_of real/cstrace.bin --via sysfs || return
	set -- --ranges --memory real/kernel_dump.bin@0xc0008000
	"$SLEDTRACE" etm decode "$@" real/cstrace.bin \
		--reg ETMCR=0x10001860,ETMIDR=0x410cf250,ETMCCER=0x344008f2 |
		grep '^0x1[02] ' >"$TAP_TMP/ranges" &&
		"$SLEDTRACE" etm decode "$@" "$TRACE" | cmp - "$TAP_TMP/ranges"
}

# Its trace ID is known only while it runs. The count is OpenCSD's.
etm4() {
	standin protocol=4 trace_id=0x16 dynamic_ids=1 sink_size=131072 &&
		capture_of real/trace.bin --via "$1" &&
		same "31566 43" "$(total instructions --memory real/ld-2.21.bin@0x7f8e58f000 \
			--memory real/libc-2.21.bin@0x7f8e446000) $(total overflow)"
}

start_target $PTM_CODE 0x80000278
for way in perf sysfs; do
	check "PTM trace arrives whole through $way" whole_ptm $way
	check "a wrapped 4 KB buffer gives the end of it through $way" wrapped_ptm $way
done
check "ETMv4 trace with an allocated ID arrives through sysfs" etm4 sysfs
case $(uname -r) in
5.* | 6.[012].*) ;;
*) check "and through perf" etm4 perf ;;
esac
check "ETMv3 trace of two CPUs arrives through sysfs" etm3
check "perf goes on after a wrap, and round its ring" perf_streams
finish
