#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Every kind of sled, at each level of optimisation, linked in each way, on both transports.

# shellcheck source=selftests/record/lib.sh
. ./lib.sh

# The transports take turns. With three levels for each kind and way of linking, each gets both.
transport=direct
one_program() {
	if [ "$transport" = auto ]; then transport=direct; else transport=auto; fi
	"$SLEDTRACE" record -o "$TRACE" -f 'shape_*' --transport "$transport" -- "$1" >"$OUTPUT" &&
		make_report && shapes_are_exact 1 && expect_same_output "$1"
}

# Linux cannot execute a PIE on Nios II, but the dynamic loader can.
NIOS2_LOADER=/lib/ld-linux-nios2.so.1
through_loader() {
	start_target "$NIOS2_LOADER" "$1" && start_recording -f 'shape_*' && go && finish_target &&
		finish_recording && shapes_are_exact 1 && expect_same_output "$NIOS2_LOADER" "$1"
}

for program in matrix/*.static matrix/*.pie matrix/*.library; do
	if [ "${program##*.}" = pie ] && [ -x "$NIOS2_LOADER" ]; then
		check "${program#matrix/}" through_loader "$program"
	else
		check "${program#matrix/}" one_program "$program"
	fi
done

mixed() {
	start_target matrix/mixed "$@" && start_recording -f 'shape_*' && go && finish_target &&
		finish_recording && shapes_are_exact $# && expect_same_output matrix/mixed "$@"
}
libraries=
for library in matrix/lib*.O2.so; do
	case $library in
	*softfloat*) ;;
	*) libraries="$libraries $PWD/$library" ;;
	esac
done
# shellcheck disable=SC2086 # A list.
check "one process with every kind at once" mixed $libraries

if [ -x bin/old-mcount ]; then
	old_mcount() {
		trace_running bin/old-mcount -f old_style && expect_calls old_style 1000 &&
			expect_returned old_style && expect_same_output bin/old-mcount
	}
	check "the old frame-pointer mcount" old_mcount
fi

tap_done
