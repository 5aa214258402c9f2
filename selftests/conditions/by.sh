#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# report --by gives calls and times for each value.

# shellcheck source=selftests/conditions/lib.sh
. ./lib.sh

# groups GLOB@VALUE 'VALUE:CALLS...'
groups() {
	expect groups "$2" "$("$SLEDTRACE" report -i "$TRACE" --json --sort name --by "$1" |
		sed -n 's/.*"value": \(.*\), "calls": \([0-9]*\).*/\1:\2/p' | tr '\n' ' ' | sed 's/ $//')"
}

adds_up() {
	whole=$(field "$1" total_ns) &&
		"$SLEDTRACE" report -i "$TRACE" --json --by "$1@$2" >"$REPORT" &&
		at_most "ns of difference" 10 $((whole - $(field "$1" total_ns))) &&
		at_least "ns of difference" -10 $((whole - $(field "$1" total_ns)))
}

by_fails() {
	message=$1
	shift
	fails_with "$message" "$SLEDTRACE" report -i "$TRACE" --by "$@"
}

record serve --args 'handle@request->topic,request->kind,length' --args store=errno \
	--args parse@int >/dev/null
check "a text" groups 'handle@request->topic' '"a \"b\"\n":250 "log":250 "sensor/0":250 "sensor/1":250'
check "an enumeration" groups 'handle@request->kind' '"DROP":200 "GET":600 "PUT":200'
check "errno" groups store@errno '0:990 "EIO":5 "ENOSPC":5'
check "a nameless argument" groups 'pa*@arg1' '0:1000 1:1000 2:1000'
check "the table" shows '^ +250 .* handle request->topic="a \\"b\\"\\n"$' report --by 'handle@request->topic'
check "with threads and histograms" shows ' parse arg1=2$' report --by parse@arg1 --threads --histogram parse
check "functions that lack the value are named" shows 'leaves out 3 functions' report --by '*@length'
check "the times add up" adds_up handle length
check "a value that is not there" by_fails "no 'topic' for 'handle'; it has ret, request->topic, " handle@topic
check "a function with no values" by_fails "it has no values" idle@ret
check "a function that is not there" by_fails "no call in the trace matches 'typo'" typo@ret
check "no value" by_fails "not a function and a value" handle
check "with --callers" by_fails "goes with none of" handle@length --callers handle

record jumps --args attempt >/dev/null
check "calls that have no result" groups attempt@ret 'null:10 -1:10 0:10'
record pointers --args 'handle@request->id' >/dev/null
check "unreadable values" groups 'handle@request->id' \
	'0:4 {"unreadable":"0x10"}:1 {"unreadable":"0x0"}:1'

tap_done
