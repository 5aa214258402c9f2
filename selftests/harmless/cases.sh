# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
#
# Each program runs alone and traced. It must print the same, and the trace must have exactly the
# calls that it counted itself.

# shellcheck source=selftests/record/lib.sh
. ../record/lib.sh

# record_program PROGRAM [OPTION]...: attaches. A stripped one gets only our functions' names back.
record_program() {
	case $1 in
	bin/stripped/*)
		"$SLEDTRACE" list --hooks -f 'traced_*' "bin/static/${1##*/}" >"$TAP_TMP/hooks" || return
		set -- "$@" --hooks "$TAP_TMP/hooks"
		;;
	esac
	shift
	start_recording -f 'traced_*' "$@"
}

# unharmed 'PROGRAM [MODE]' [OPTION]...
unharmed() {
	program=$1
	shift
	# shellcheck disable=SC2046,SC2086 # lists of words
	start_target $program && record_program "${program%% *}" "$@" && go && finish_target &&
		finish_recording && expect_calls $(printed calls) || return
	$program >"$TAP_TMP/alone" || return
	expect output "$(grep -v ^calls "$TAP_TMP/alone")" "$(grep -v ^calls "$OUTPUT")"
}

# refused CAUSE PROGRAM MODE: it then runs to its end.
refused() {
	cause=$1 && shift
	start_target "$@" &&
		fails_with "$cause" "$SLEDTRACE" record -p "$target" -o "$TRACE" -f 'traced_*' -d 5s &&
		go && finish_target
}

# cut_short CAUSE PROGRAM MODE: the recording ends, and the program does not.
cut_short() {
	cause=$1 && shift
	start_target "$@" && start_recording -f 'traced_*' && go && finish_target &&
		recording_fails "$cause" && make_report
}

# expect_callers FUNCTION PATH...: all the call paths that end in FUNCTION.
expect_callers() {
	name=$1
	shift
	expect "the paths to $name" "$*" "$("$SLEDTRACE" export --format folded -i "$TRACE" -o - |
		sed -n "s/^\(.*$name\) [0-9]*\$/\1/p" | sort | xargs)"
}

leaps() {
	unharmed "$1" && expect "calls left by a jump" 396 "$(field traced_throw unwound)" &&
		expect "handlers left by one" 33 "$(field traced_handler unwound)" &&
		at_least "their time" 1 "$(field traced_handler total_ns)" &&
		expect_returned traced_catch traced_after && ! grep misplaced "$REPORT" &&
		expect_callers traced_after 'traced_catch;traced_after'
}

coroutines() {
	unharmed "$1/coroutines" && expect "suspended calls" 150 "$(field traced_yield unwound)" &&
		expect_returned traced_resume traced_step &&
		expect_callers traced_step 'traced_resume;traced_step'
}

children() {
	unharmed "$1/children" && expect_returned traced_fork traced_wait traced_work
}

state() {
	unharmed "$1/state" && expect "calls that returned" "$(field calls)" "$(field '*' returned)"
}

# interrupted 'PROGRAM MODE' [OPTION]...: a handler that has interrupted a hook gets a tree of its own.
interrupted() {
	unharmed "$@" && at_least "the handlers' calls" 1 "$(field interrupting_calls)" &&
		"$SLEDTRACE" report --threads --json -i "$TRACE" | grep -q '"level": *1'
}

# check_kind KIND: with the programs in bin/KIND.
check_kind() {
	check "$1: arguments, results, errno and scratch registers survive" state "bin/$1"
	check "$1: a jump closes the calls that it leaves, when it lands" leaps "bin/$1/leaps"
	check "$1: also from a signal stack that lies above" leaps "bin/$1/leaps above"
	check "$1: coroutines resume on another thread" coroutines "bin/$1"
	check "$1: no kind of child writes into the trace" children "bin/$1"
	check "$1: 2,000 threads give their memory back; one goes 50,000 deep" unharmed "bin/$1/crowd"
	check "$1: a handler that interrupted a hook forks" interrupted "bin/$1/interrupts fork"
	check "$1: or runs on a disarmed stack" interrupted "bin/$1/interrupts disarm"
	check "$1: or swaps to another coroutine" interrupted "bin/$1/interrupts swap"
	check "$1: or jumps to one, and is resumed" interrupted "bin/$1/interrupts jump"
}
