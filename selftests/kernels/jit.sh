#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The 32-bit ARM JIT takes every BPF program. One that it refuses is interpreted, without a word,
# and a kernel with CONFIG_BPF_JIT_ALWAYS_ON does not load it at all.

# shellcheck source=selftests/record/lib.sh
. ../record/lib.sh

setting=/proc/sys/net/core/bpf_jit_enable
[ -x bin/uprobes ] || skip_all "it is about 32-bit ARM"
has_module || skip_all "the module is not loaded"
[ -w $setting ] || skip_all "this kernel has no BPF JIT"

all_are_compiled() {
	start_target bin/uprobes &&
		start_recording --transport perf --why=bpf --method uprobe -f 'sled_*' \
			-f 'probed_*' || return
	cat "/proc/$recorder/fdinfo/"* | awk '
		$1 == "prog_type:" { type = $2 }
		$1 == "prog_jited:" { print type, $2 }' | sort -u >"$TAP_TMP/programs"
	go && finish_target && finish_recording || return
	# Uprobes, raw tracepoints, the module's writable tracepoint and perf events.
	printf '%s 1\n' 17 2 24 7 | diff - "$TAP_TMP/programs"
}

before=$(cat $setting)
echo 1 >$setting
check "the JIT compiles every program" all_are_compiled
check "they count exactly" expect_calls sled_outer 1000 probed_middle 1000 probed_leaf 2000
echo "$before" >$setting
tap_done
