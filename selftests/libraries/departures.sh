#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# A library that is unloaded is forgotten, whatever takes its place.

# shellcheck source=selftests/libraries/lib.sh
. ./lib.sh

ROUNDS=$(scaled 500 10)

# rows FUNCTION: how many the report has of that name.
rows() {
	grep -c "\"name\": \"$1\"" "$REPORT"
}

# The first load of all may go elsewhere, since our own mappings come after it.
twins() {
	trace 'sled close sled where close twin where close x2' --allow-later &&
		expect_places 1 && expect_calls sled_step 408 twin_step 204 &&
		expect_checksum sled close sled close twin close x2
}

elsewhere() {
	trace 'sled where close shift sled where close' --allow-later && expect_places 2 &&
		expect_calls sled_step 204 && expect rows 1 "$(rows sled_step)"
}

loaded_at_the_attach() {
	start_host bare wait run close bare close && go_to 1 && attach -f bare_step &&
		finish_host && finish_recording && expect_calls bare_step 203 &&
		expect rows 1 "$(rows bare_step)"
}

# The copy has our very branches, so only forgetting them keeps a restore from writing there.
squatter() {
	# The host has a seccomp filter in it, so new code would else end the recording.
	start_host sled close squat wait intact && attach --allow-later --ignore-seccomp && go_to 1 &&
		signal_recorder "$1" || return
	"$SLEDTRACE" detach -p "$target" && finish_host
}

restored() {
	start_host sled wait && attach --allow-later && go_to 1 &&
		signal_recorder "$1" || return
	[ "$1" = TERM ] || [ -c /dev/sledtrace ] || "$SLEDTRACE" detach -p "$target" || return
	until [ "$(grep -c sledtrace "/proc/$target/maps")" = 0 ]; do sleep 0.02; done
	has_code_of_file libsled && has_code_of_file /ld- && finish_host
}

# has_code_of_file PATTERN: the host has that file's code, but for a last page that may be partial.
has_code_of_file() {
	grep "r-xp .*$1" "/proc/$target/maps" | {
		read -r range _ offset _ _ path
		first=$((0x${range%-*} / 4096))
		pages=$((0x${range#*-} / 4096 - first - 1))
		[ "$pages" -gt 0 ] || pages=1
		dd if="/proc/$target/mem" bs=4096 skip="$first" count="$pages" of="$TAP_TMP/code" &&
			dd if="$path" bs=4096 skip=$((0x$offset / 4096)) count="$pages" |
			cmp - "$TAP_TMP/code"
	}
}

sizes() {
	grep VmSize "/proc/$target/status"
	set -- "/proc/$recorder/fd"/*
	echo "$# descriptors"
}

recorder_memory() {
	awk '$1 == "VmData:" { print $2 }' "/proc/$recorder/status"
}

# The backlog of a file that lags may take 1 MiB of this. AddressSanitizer holds on to what is freed.
stays_small() {
	[ -n "${ASAN_OPTIONS-}" ] || at_most "KiB in the recorder" $(($1 + 1536)) "$(recorder_memory)"
}

many_rounds() {
	start_host sled close bare close x3 wait x1 sled close bare close "x$ROUNDS" wait &&
		attach --allow-later -f sled_step -f bare_step && go_to 1 || return
	before=$(sizes)
	memory=$(recorder_memory)
	go_to 2 && expect sizes "$before" "$(sizes)" &&
		stays_small "$memory" && finish_host && finish_recording &&
		expect_calls sled_step $((102 * (ROUNDS + 3))) bare_step $((102 * (ROUNDS + 3))) &&
		expect "names in the file" 1 "$(grep -a -o sled_step "$TRACE" | grep -c .)" &&
		expect announcements 2 "$(grep -c 'hooked 1 function in' "$MESSAGES")"
}

check "libraries that take turns at one address are told apart" twins
check "one that comes back elsewhere has the same functions" elsewhere
check "so does one that was there at the attach" loaded_at_the_attach
for signal in TERM KILL; do
	check "SIG$signal leaves alone what has taken a library's place" squatter "$signal"
	check "SIG$signal ends with a new library and the loader restored" restored "$signal"
done
check "$ROUNDS rounds grow neither the host, the recorder nor the tables" many_rounds

tap_done
