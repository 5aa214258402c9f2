#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Every unwinder passes hooked frames as if they were not, however it came; or no return is diverted.
# shellcheck disable=SC2030,SC2031 # what a subshell sets is for the commands that it runs

# shellcheck source=selftests/unwind/lib.sh
. ./lib.sh

[ -f bin/frames-host ] || skip_all "Debian has no other unwinders for this build"

# On ARM, LLVM 14 loses a register in a rethrow even untraced, and the program prints an address.
exceptions() {
	set -- "$1" basic libraries deep threads fork
	launch "$@" && "$@" >"$TAP_TMP/alone" || return
	grep -q '^caught 14 with 13 ' "$TAP_TMP/alone" || sed -i 's/^\(caught 14\) .*/\1/' "$TAP_TMP/alone" "$OUTPUT"
	diff "$TAP_TMP/alone" "$OUTPUT" && expect_calls t_catch 5 && expect_returned t_catch t_library_catch &&
		expect_unwound t_throw 804 t_recurse 3400 t_destroy 2 t_call 1
}

# The program sleeps for 1 s after the catch, with no hook in between.
closed_at_once() {
	launch "$1" late && "$SLEDTRACE" replay -i "$TRACE" | tee "$TAP_TMP/replay" &&
		grep -Eq "<~?[0-9.]+ (ns|us|ms) .*t_destroy.*left by a jump" "$TAP_TMP/replay"
}

cancellation() {
	launch "$1" cancel && as_alone "$1" cancel && expect_unwound t_call 2
}

frames() {
	launch "$1" objects frames frames && as_alone "$1" objects frames frames && has_frames || return
	case $1 in
	*-stripped) at_least "calls that returned" 10 "$(field '*' returned)" ;;
	*) expect_calls t_descend 10 t_nest 16 && expect_returned t_descend t_nest ;;
	esac
}

# with_plugin FILE NAMESPACE COMMAND...
with_plugin() (
	export PLUGIN="$1"
	[ "$2" = dlopen ] || export APART=1
	shift 2 && "$@"
)

late_exception() {
	launch bin/frames-host throws && as_alone bin/frames-host throws && grep 'caught 1' "$OUTPUT" &&
		expect_unwound "t_${APART:+library_}call" 1
}

# The unwinder has run before the attach, and may have kept what it looked up.
attached() {
	set -- "$1" frames @start owed
	start_paused "$@" && start_recording "$FILTER" && resume @inside && kill_recorder && resume &&
		finish_target && as_alone "$@" && has_frames
}

# arrives_afterwards END
arrives_afterwards() {
	end=$1 && set -- bin/frames-one @start owed
	start_paused "$@" && start_recording "$FILTER" && resume @inside && "$end" && resume &&
		finish_target && as_alone "$@" && has_frames
}

count_frames() {
	grep '^_Unwind_Backtrace' "$1" | wc -w
}

# Six calls are open, and each pad that stays adds two frames. One stays if its key is in doubt.
signed_returns() {
	set -- bin/frames-signed @start owed
	start_paused "$@" && start_recording "$FILTER" && resume @inside && stop_recording && resume &&
		finish_target && has_frames && "$@" </dev/null >"$TAP_TMP/alone" &&
		at_most frames $(($(count_frames "$TAP_TMP/alone") + 10)) "$(count_frames "$OUTPUT")"
}

# The recorder is stopped, so the unwinder is sure to run first.
arrives_unseen() {
	set -- bin/frames-one @start owed
	start_paused "$@" && start_recording "$FILTER" --no-wait && resume @inside &&
		kill -STOP "$recorder" && resume && finish_target
	status=$?
	kill -CONT "$recorder"
	finish_recording && [ "$status" = 0 ] && as_alone "$@" && has_frames
}

arrives_in_child() {
	launch "$1" fork && as_alone "$1" fork && grep 'ended with 0' "$OUTPUT" &&
		expect_returned t_fork t_parent
}

# without_waiting COMMAND...
without_waiting() (
	OPTIONS=--no-wait
	"$@"
)

stays_diverted() {
	launch bin/frames-host load && expect "diverted returns" 2 "$(grep -c elsewhere "$OUTPUT")"
}

interrupted() {
	OPTIONS=--no-wait launch "$1" && expect "exceptions" 300 "$(printed caught)"
}

# As sstrip leaves it: the ELF header names no section headers.
remove_sections() {
	if [ "$(od -An -j4 -N1 -tu1 "$1" | xargs)" = 2 ]; then
		set -- "$1" 40 8 58
	else
		set -- "$1" 32 4 46
	fi
	dd if=/dev/zero of="$1" bs=1 seek="$2" count="$3" conv=notrunc 2>/dev/null &&
		dd if=/dev/zero of="$1" bs=1 seek="$4" count=6 conv=notrunc 2>/dev/null
}

# The program, and all that it maps but the loader.
without_sections() (
	copy=$TAP_TMP/sstrip/throws
	rm -rf "${copy%/*}" && mkdir "${copy%/*}" && cp "$1" "$copy" && start_paused "$1" @start || return
	awk '$6 ~ /\.so/ && $6 !~ /\/ld-/ { print $6 }' "/proc/$target/maps" | sort -u | while read -r file; do
		cp "$file" "${copy%/*}/$(basename "$file" | sed 's/\(\.so\.[0-9]*\).*/\1/')"
	done
	end_target
	for file in "${copy%/*}"/*; do remove_sections "$file" || return; done
	"$SLEDTRACE" list --hooks -f t_catch -f t_destroy -f t_throw "$1" >"$TAP_TMP/hooks" &&
		OPTIONS="--hooks $TAP_TMP/hooks" SLEDTRACE=$TAP_TMP/with-copies &&
		launch "$copy" basic && as_alone "$1" basic && expect_returned t_catch &&
		expect_unwound t_throw 3 t_destroy 2
)
printf '#!/bin/sh\nLD_LIBRARY_PATH=%s exec %s "$@"\n' "$TAP_TMP/sstrip" "$SLEDTRACE" >"$TAP_TMP/with-copies"
chmod +x "$TAP_TMP/with-copies"

# Nothing points to its .eh_frame, by which _Unwind_Backtrace() is found. ARM has no such table.
frames_without_sections() (
	copy=$TAP_TMP/frames
	cp "$1" "$copy" && remove_sections "$copy" && "$SLEDTRACE" list --hooks -f 't_*' "$1" >"$TAP_TMP/hooks" &&
		OPTIONS="--hooks $TAP_TMP/hooks" && launch "$copy" frames && as_alone "$copy" frames &&
		has_frames && expect_returned t_descend
)

# Gold does not put the initialisers where GNU ld does.
not_yet_started() (
	copy=$TAP_TMP/frames
	cp "$1" "$copy" && remove_sections "$copy" && "$SLEDTRACE" list --hooks -f 't_*' "$1" >"$TAP_TMP/hooks" &&
		OPTIONS="--hooks $TAP_TMP/hooks" && only_entries 'no section header' "$copy" frames
)

for program in bin/throws-*; do
	check "exceptions, ${program#*-}" exceptions "$program"
	check "a call ends as it is left, ${program#*-}" closed_at_once "$program"
done
check "cancellation, llvm-static" cancellation bin/throws-llvm-static

for kind in gcc gcc-static gcc-stripped llvm llvm-inside llvm-static nongnu nongnu-static; do
	check "the same frames, $kind" frames "bin/frames-$kind"
done
for kind in llvm llvm-static nongnu; do
	check "the same frames after kill -9, $kind" attached "bin/frames-$kind"
done
for kind in llvm-stripped nongnu-stripped; do
	check "only entries, $kind" only_entries "unwind" "bin/frames-$kind" frames
done

for way in dlopen dlmopen; do
	for plugin in libthrows.so libthrows-llvm.so libthrows-hidden.so; do
		if with_plugin "$plugin" "$way" bin/frames-host throws >/dev/null 2>&1; then
			check "an exception in $plugin, by $way" with_plugin "$plugin" "$way" late_exception
		else
			skip "an exception in $plugin, by $way" "it mixes two unwinders here, and fails even untraced"
		fi
	done
	for kind in gcc llvm nongnu; do
		check "the same frames, $kind by $way" with_plugin "libframes-$kind.so" "$way" frames bin/frames-host
	done
done
for kind in gcc llvm nongnu; do
	plugin=libframes-$kind.so
	check "the same frames, $kind after the recording" \
		with_plugin "$plugin" dlopen arrives_afterwards stop_recording
	check "or after kill -9" with_plugin "$plugin" dlopen arrives_afterwards kill_recorder
	check "or before the recorder has seen it" with_plugin "$plugin" dlopen arrives_unseen
	check "or in a fork child" with_plugin "$plugin" dlopen arrives_in_child bin/frames-one
done
check "also in a namespace of its own" with_plugin libframes-gcc.so dlmopen arrives_in_child bin/frames-host
if cmp -s bin/frames-one bin/frames-signed; then
	skip "signed return addresses are put back too" "this architecture signs none"
else
	check "signed return addresses are put back too" \
		with_plugin libframes-gcc.so dlopen signed_returns
fi
check "a namespace that may come unseen leaves only entries" \
	with_plugin libframes-gcc.so dlmopen without_waiting only_entries dlmopen bin/frames-host frames
if cmp -s bin/frames-gcc bin/frames-xom; then
	skip "so does execute-only code" "no table reads code on this architecture"
else
	check "so does execute-only code" only_entries execute-only bin/frames-xom frames
fi

check "a known unwinder that arrives leaves returns diverted" with_plugin libframes-llvm.so dlopen stays_diverted
check "an unknown one gets them back" with_plugin libstranger.so dlopen \
	only_entries "libstranger.so has an unwinder" bin/frames-host load
check "so does one whose walks cannot be filtered" with_plugin libframes-hidden.so dlopen \
	only_entries "calls _Unwind_Backtrace" bin/frames-host frames frames

check "a static program's signal handler throws out of hooks" interrupted bin/interrupted
check "the same, stripped" interrupted bin/interrupted-stripped

# The heap then begins where the program ends, and the nearest free room is below the program.
without_aslr() (
	SLEDTRACE=$TAP_TMP/without-aslr
	interrupted bin/interrupted
)
printf '#!/bin/sh\nexec bin/sandbox fixed-layout %s "$@"\n' "$SLEDTRACE" >"$TAP_TMP/without-aslr"
chmod +x "$TAP_TMP/without-aslr"
check "the same without ASLR" without_aslr

if grep -q '/libc/[a-z-]*/root/' bin/bare/throws; then
	skip "exceptions with no section headers" "the tool would load the copies of another C library"
else
	check "exceptions with no section headers" without_sections bin/bare/throws
fi
check "the same in a static program" without_sections bin/bare-static/throws
if [ "$(uname -m)" = x86_64 ]; then
	check "its backtraces show the same frames" frames_without_sections bin/frames-gcc-static
	check "one that cannot be held once it has started is told so" not_yet_started bin/frames-gcc-gold
fi
tap_done
