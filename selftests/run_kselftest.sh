#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# usage: run_kselftest.sh [-l] [-c SUITE]... [-t SUITE:TEST]... [-s SUITE:TEST]...
#
# Runs the installed tests, or only those named, and prints nested TAP. -s leaves one out, and
# -l lists them instead. The tool under test is $SLEDTRACE, or else 'sledtrace' on PATH.

SLEDTRACE=${SLEDTRACE:-sledtrace}
case $SLEDTRACE in [!/]*/*) SLEDTRACE=$PWD/$SLEDTRACE ;; esac
export SLEDTRACE PYTHONDONTWRITEBYTECODE=1
# No test may ask a server for symbols, other than one of its own.
unset DEBUGINFOD_URLS
self=${0##*/}
cd "$(dirname "$0")" || exit 2

usage() {
	sed -n '4,/^$/s/^# \{0,1\}//p' "$self"
}

# matching PATTERN NAME
matching() {
	grep -x -- "$1" kselftest-list.txt && return
	echo "$self: there is no '$2'; -l lists the tests" >&2
	return 2
}

# Reads a program's output, and prints its passed, failed and skipped tests and any complaint.
# A program that crashes, breaks its plan or reports nothing has failed, whatever it printed.
tally() {
	awk -v status="$1" '
		/^1\.\.[0-9]+/ { plan = substr($1, 4) }
		/^not ok( |$)/ { failed++ }
		/^ok( |$)/ { if (toupper($0) ~ /# *SKIP/) skipped++; else passed++ }
		END {
			total = passed + failed + skipped
			if (status == 4 && !total)
				skipped = 1
			else if (status != 0 && status != 4)
				complaint = "exit status " status
			else if (!total)
				complaint = "no tests were reported"
			else if (plan + 0 != total)
				complaint = "planned " (plan + 0) " tests but reported " total
			if (complaint && !failed)
				failed = 1
			print passed + 0, failed + 0, skipped + 0, complaint
		}' "$log"
}

# Reads what 'times' printed before and after a program, and prints its seconds of CPU time.
cpu_seconds() {
	awk -F '[ms ]+' '{ used[NR] = 60 * ($1 + $3) + $2 + $4 }
		END { printf "%.1f", used[4] - used[2] }' "$scratch/times"
}

# run_one SUITE TEST. Output goes to a file: a process left behind would hold a pipe open.
run_one() {
	limit=$(sed -n 's/^timeout=\([0-9]*\).*/\1/p' "$1/settings" 2>/dev/null)
	limit=${limit:-600}
	echo "# selftests: $1: $2"
	started=$(date +%s)
	times >"$scratch/times"
	(cd "$1" && OUTPUT=$PWD exec timeout "$limit" "./$2") </dev/null >"$log" 2>&1
	status=$?
	times >>"$scratch/times"
	seconds=$(($(date +%s) - started))
	awk '{ print "# " $0 }' "$log"
	read -r ok bad skips complaint <<-END
		$(tally $status)
	END
	rm "$log"
	[ $status = 0 ] || [ $seconds -lt "$limit" ] || complaint="TIMEOUT $limit seconds"

	echo "# time: $seconds s, $(cpu_seconds) s of CPU: $2"
	number=$((number + 1))
	passed=$((passed + ok)) failed=$((failed + bad)) skipped=$((skipped + skips))
	if [ "$bad" != 0 ]; then
		echo "not ok $number selftests: $1: $2${complaint:+ # $complaint}"
	elif [ "$ok" = 0 ]; then
		echo "ok $number selftests: $1: $2 # SKIP"
	else
		echo "ok $number selftests: $1: $2"
	fi
}

tests='' left_out=''
while getopts hlc:t:s: option; do
	case $option in
	l) exec cat kselftest-list.txt ;;
	c) tests="$tests $(matching "$OPTARG:.*" "$OPTARG")" || exit ;;
	t) tests="$tests $(matching "$OPTARG" "$OPTARG")" || exit ;;
	s) left_out="$left_out $(matching "$OPTARG" "$OPTARG")" || exit ;;
	h) usage && exit ;;
	*) usage >&2 && exit 2 ;;
	esac
done
[ $OPTIND -gt $# ] || { usage >&2 && exit 2; }
[ -n "$tests" ] || tests=$(cat kselftest-list.txt)
for test in $left_out; do
	tests=$(echo "$tests" | tr ' ' '\n' | grep -vxF "$test")
done
[ -n "$tests" ] || { echo "$self: no test is left to run" >&2 && exit 2; }

scratch=$(mktemp -d) || exit 2
trap 'rm -rf "$scratch"' EXIT
log=$scratch/log
number=0 passed=0 failed=0 skipped=0
echo "TAP version 13"
echo "1..$(($(echo "$tests" | wc -w)))"
for test in $tests; do
	run_one "${test%%:*}" "${test#*:}"
done
echo "# All suites: $passed passed, $failed failed, $skipped skipped"
[ $failed = 0 ]
