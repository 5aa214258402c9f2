# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh

# shellcheck source=selftests/record/lib.sh
. ../record/lib.sh

# shellcheck disable=SC2120 # the tests pass options
make_report() {
	"$SLEDTRACE" report --leaks --json -i "$TRACE" "$@" >"$REPORT"
}

# leaks_as_printed: the report is no estimate, and has each leak that the target has printed. In
# such a stack, "*" stands for any functions; see programs/leak.h for the rest.
leaks_as_printed() {
	awk -v report="$REPORT" '
	FILENAME == report && /^ *"estimate": false/ { is_exact = 1 }
	FILENAME == report && /^ *[{]"bytes": .*"stack"/ {
		ending = /"truncated": true/ ? " !" : " ."
		sub(/\].*/, "")
		gsub(/"(bytes|blocks|stack)": |[[{",]/, "")
		$1 = $1
		found[++count] = $0 ending
		total += $1
	}
	FILENAME != report && $1 == "leak" {
		wanted = $0
		sub(/^leak /, "^")
		gsub(/\*/, ".*")
		if (!sub(/ \.$/, " (.* )?[.]$") && !sub(/ !$/, " (.* )?!$"))
			$0 = $0 " "
		for (i = 1; i <= count && found[i] !~ $0; i++)
			continue
		if (i > count)
			problems = problems "missing: " wanted "\n"
		nr_wanted++
	}
	FILENAME != report && $1 == "only" && count != nr_wanted { problems = problems "too many\n" }
	FILENAME != report && $1 == "total" && $2 != total { problems = problems "wrong total\n" }
	END {
		if (is_exact && nr_wanted && !problems)
			exit
		for (i = 1; i <= count; i++)
			print substr(found[i], 1, 200)
		printf "%s%s", problems, is_exact ? "" : "it is an estimate\n"
		exit 1
	}' "$REPORT" "$OUTPUT" || ! cat "$MESSAGES"
}

# run_target [OPTION]...: records the heap of $target until that ends.
run_target() {
	start_recording --heap "$@" && go && finish_target && finish_recording
}

# leaks_are_exact PROGRAM [OPTION]...
leaks_are_exact() {
	start_target "$1" && shift && run_target "$@" && leaks_as_printed
}

# scene_is_exact 'ARGUMENTS' [OPTION]...
scene_is_exact() {
	# shellcheck disable=SC2086 # they are words
	start_target "$BIN/scenes" $1 && shift && run_target "$@" && leaks_as_printed
}

# heap_field NAME: the first of the report that has a line to itself.
heap_field() {
	sed -n "/^ *\"$1\": /{s/^[^:]*: //; s/,\$//; p; q}" "$REPORT"
}
