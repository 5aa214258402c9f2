#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# A library that is loaded during a recording is hooked before any of its code runs.

# shellcheck source=selftests/libraries/lib.sh
. ./lib.sh

by_default() {
	trace 'sled close' --allow-later "$@" && said 'hooked [0-9]* functions in libsled.so' &&
		expect_calls sled_step 102 sled_arrive 1 sled_leave 1 run 1 &&
		expect "returns" 102 "$(field sled_step returned)" && expect_checksum sled
}

by_pattern() {
	trace 'bare close sled' --allow-later -f '*_step' -f bare_arrive -x 'host*' -x '_*' &&
		expect_calls bare_step 102 bare_arrive 1 sled_step 102 && expect_checksum bare sled
}

# The pattern matches at the start too, so it needs no option.
beside_a_hot_thread() {
	trace 'hot bare close' -f '[hb][oa][sr][te]_step' &&
		expect_calls bare_step 102 host_step "$(sed -n 's/^hot //p' "$OUTPUT")"
}

from_a_command() {
	"$SLEDTRACE" record -o "$TRACE" --allow-later -f 'sled_*' -f never -- ./host sled \
		2>"$MESSAGES" && "$SLEDTRACE" report --json -i "$TRACE" >"$REPORT" &&
		expect_calls sled_step 102 && said "no function ever matched 'never'"
}

exceptions() {
	trace thrower --allow-later -f thrower_step && expect_calls thrower_step 100 &&
		expect_checksum thrower && ! said 'only the entries'
}

ifunc() {
	trace chooser --allow-later -f chosen -f chooser_step && expect_calls chooser_step 102 &&
		said "cannot hook 'chosen' in libchooser.so: it is an IFUNC" &&
		"$SLEDTRACE" report -i "$TRACE" | grep '1 chosen function could not be hooked, so its calls are uncounted'
}

text_relocations() {
	trace textrel --allow-later -f textrel_step && said DT_TEXTREL && expect_checksum textrel
}

# It comes back with the same rules.
values() {
	trace 'sled close twin close sled' --allow-later -f '*_step' -f run -x 'host*' -x '_*' \
		--args run@unsigned --args twin_step@unsigned --beneath run && "$SLEDTRACE" replay -i "$TRACE" >"$OUTPUT" &&
		expect_calls sled_step 200 twin_step 100 && grep -F 'twin_step(99);' "$OUTPUT" &&
		expect "calls with their argument" 3 "$(grep -c 'run .*(100) {' "$OUTPUT")"
}

by_static_program() {
	start_target "$1" sled close sled && attach && finish_host && finish_recording &&
		expect_calls sled_step 203
}

static_unwinder() {
	start_target "$1" winder && attach && finish_host && finish_recording &&
		said 'only entries from now on: a static program has loaded libgcc'
}

# The library is gone before the next look.
fleeting() {
	start_target ./static-blind sled close && attach && finish_host && finish_recording &&
		said 'loaded later will not be traced' && expect_doubt &&
		said 'only entries from now on: an unwinder could be loaded unseen'
}

fleeting_beside_uprobes() {
	trace 'sled close' --method uprobe -f getppid &&
		said 'loaded later will not be traced .*only uprobes' && expect_doubt
}

in_a_hole() {
	start_target ./holed-host hot inner where close inner where close &&
		attach -f '[hi][on][sn][te]*_step' && finish_host && finish_recording &&
		expect "loads in the hole" 2 "$(grep -c '^at 0x3010' "$OUTPUT")" &&
		expect_calls inner_step 204 host_step "$(printed hot)"
}

in_a_hole_already() {
	start_target ./holed-host inner where wait run && go_to 1 && grep '^at 0x3010' "$OUTPUT" &&
		attach -f inner_step -f main && finish_host && finish_recording && expect_calls inner_step 101
}

check "every sled is hooked, before the constructors" by_default
[ ! -c /dev/sledtrace ] || check "so too without the module" by_default --attach ptrace
check "patterns find functions with and without sleds" by_pattern
check "a library comes and goes in a hole of the program, whose hooks stay" in_a_hole
check "one that lies there at the attach is found" in_a_hole_already
check "--args and --beneath apply to it" values
check "what a static program loads is hooked too" by_static_program ./static-loader
check "even if that is stripped" by_static_program ./static-stripped
check_if static-blind "where the loader cannot be watched, the trace says so from the start" fleeting
if [ "$(uname -m)" = x86_64 ] && "$SLEDTRACE" doctor 2>&1 | grep -q '^uprobes *yes'; then
	check "also by a recording that has only uprobes" fleeting_beside_uprobes
else
	skip "also by a recording that has only uprobes" "the test needs uprobes, and x86-64's libc"
fi
check "another thread loses no call meanwhile" beside_a_hot_thread
check "a command's libraries are hooked, and an idle pattern is named" from_a_command
check "a pattern that matches nothing yet is an error, which names the option" \
	fails_with 'add --allow-later' "$SLEDTRACE" record -o "$TRACE" -f sled_step -- ./host sled
check "the option is refused for a program with no loader" fails_with 'it has no dynamic loader' \
	"$SLEDTRACE" record -o "$TRACE" --allow-later -f sled_step -- ./static-host
check_if libthrower.so "exceptions pass the new hooks" exceptions
check_if libwinder.so "a static program that loads an unwinder gets its returns back" \
	static_unwinder ./static-loader
check_if libwinder.so "before that can run, even if it is stripped" static_unwinder ./static-stripped
check_if libchooser.so "an IFUNC is skipped, and said to be" ifunc
check_if libtextrel.so "code that the loader will rewrite is left alone" text_relocations

tap_done
