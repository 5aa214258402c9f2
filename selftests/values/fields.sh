#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Texts, enumerations, fields and structures, by DWARF and by a hook list.

# shellcheck source=selftests/values/lib.sh
. ./lib.sh

has_dwarf || skip_all "this build has no libdw"

NAMES='request->topic,length,request->tag,request->client,request->header,request->codes[1]'
NAMES="$NAMES,request->raw,request->session->user,request->next->topic,request->weight"
NAMES="$NAMES,request->data[:request->size],request->topic[:length]"

FIRST='request->topic="sensors/\"t\"\n", length=3, request->tag="full", request->client="böb"'
FIRST="$FIRST, request->header.urgent=1, request->header.offset=-3, request->header.method=PUT"
FIRST="$FIRST, request->header.wide=78187493530, request->codes[1]=-2"
FIRST=$FIRST', request->raw="\x01\x00\xfe\xff\x03\x00", request->session->user="ada"'
FIRST=$FIRST', request->next->topic="second", request->weight=2.5'
FIRST=$FIRST', request->data[:request->size]="a\x00\xffb", request->topic[:length]="sen"'

# values PROGRAM [OPTION]...
values() {
	program=$1
	shift
	run -f 'take_*' -f handle_request --args 'take_*' --args "handle_request@$NAMES" "$@" -- "$program" &&
		has_calls "handle_request($FIRST) = 3;" && grep '^take_' "$CALLS" | diff fields.txt - &&
		grep -F 'request->session->user=<unreadable: NULL>, request->next->topic=<unr' "$CALLS"
}

RESULT='ret->header,ret->session->user,ret->data[:ret->size]'
RETURNED='ret->header.urgent=1, ret->header.offset=-3, ret->header.method=PUT'
RETURNED=$RETURNED', ret->header.wide=78187493530, ret->session->user="ada"'
RETURNED=$RETURNED', ret->data[:ret->size]="a\x00\xffb"'

# result_fields PROGRAM [OPTION]...
result_fields() {
	program=$1
	shift
	run -f next_request --args "next_request@request->size,$RESULT" "$@" -- "$program" &&
		has_calls "next_request(request->size=0) = ADDRESS ($RETURNED);" &&
		grep -F 'next_request(request->size=0) = 0x0 (ret->header.urgent=<unreadable: NULL>' "$CALLS"
}

result_fields_in_views() {
	run -f next_request --args 'next_request@ret->size=errno' --when 'next_request:ret->topic==sec*' \
		-- "$BIN/fields" &&
		expect calls 'next_request() = ADDRESS (ret->size=0, ret->topic="second");' "$(cat "$CALLS")" &&
		exports jsonl ',"ret->size":0,"ret->topic":"second"}' '"unjudged":1' &&
		exports chrome '"ret->topic":"second"' &&
		"$SLEDTRACE" report -i "$TRACE" --by 'next_request@ret->topic' | grep ' ret->topic="second"$'
}

# The field has its place before errno is known to be wanted.
result_field_before_errno() {
	run -f next_request --when 'next_request:ret->size==4' --when 'next_request:!ret || errno==EPERM' \
		-- "$BIN/fields" && expect calls 2 "$(grep -c ^next_request "$CALLS")" &&
		has_calls 'next_request() = ADDRESS (ret->size=4);'
}

classes() {
	run -f '*take_*' --args 'Device::take_method@this->n,name,level' --args '*take_*' "$@" &&
		diff classes.txt "$CALLS"
}

# The list is made with no word of what is going to be asked for.
through_a_list() {
	"$SLEDTRACE" list --hooks -f 'take_*' -f '*_request' "$BIN/fields" >"$TAP_TMP/list" &&
		values "$BIN/fields-stripped" --hooks "$TAP_TMP/list" &&
		result_fields "$BIN/fields-stripped" --hooks "$TAP_TMP/list"
}

through_an_old_list() {
	{ echo 'sledtrace-hooks 1' && grep '^file\|^function' "$TAP_TMP/list"; } >"$TAP_TMP/old" &&
		run --hooks "$TAP_TMP/old" -f handle_request --args 'handle_request@ptr,ulong=int' \
			-- "$BIN/fields-stripped" && has_calls 'handle_request(ADDRESS, 3) = 3;'
}

attached() {
	trace_running "$BIN/fields" -f handle_request -f pick --args 'handle_request@request->topic,length' \
		--args pick@str && expect_same_output "$BIN/fields" && list_calls &&
		has_calls 'handle_request(request->topic="second", length=0) = 0;' 'pick(str="chosen") = 1;'
}

# exports FORMAT PIECE...
exports() {
	"$SLEDTRACE" export -i "$TRACE" --format "$1" >"$OUTPUT" && shift || return
	for piece; do
		grep -q -F -- "$piece" "$OUTPUT" || ! echo "missing: $piece" || return
	done
}

in_exports() {
	values "$BIN/fields" --compress || return
	for format in jsonl chrome; do
		exports "$format" '{"request->topic":"sensors/\"t\"\n","length":3,' '"method":"GET"' \
			'"text":"\u001b[2J\\\\xff\\xe2\\x80\\xa8' '\\xac","method":7' ':"a\u0000\u00ffb"' \
			'"request->next->topic":{"unreadable":"0x0"}' || return
	done
}

only_some_have_it() {
	run -f 'take_*' --args 'take_*@after' -- "$BIN/fields" && has_calls 'take_large(after=7);' &&
		grep "no argument 'after'" "$MESSAGES"
}

refused() {
	fails_with "$2" "$SLEDTRACE" record -o "$TRACE" -f handle_request --args "handle_request@$1" \
		-- "$BIN/fields"
}

mistakes() {
	refused 'request->topik' "'request' has no field 'topik'; there are: topic, tag, .*codes, raw" &&
		refused 'request,size' "no argument 'size'; there are: request, length" &&
		refused 'length->x' "'length' has no fields" && refused 'request->codes[3]' 'no element 3' &&
		refused 'request->data[:request]' 'must be an integer' &&
		refused 'length,*request' 'too many parts' && refused 'request->' 'not a list' &&
		refused 'int,bytes' 'not a list' && refused 'ret->id' "'ret' has no fields" &&
		refused 'request->data[:ret]' 'both from the result'
}

for kind in $(flavours); do
	check "$kind: texts, fields and structures" values "bin/$kind/fields"
	[ ! -x "bin/$kind/classes" ] || check "$kind: C++ strings and classes" classes -- "bin/$kind/classes"
done
check "the fields of a result" result_fields "$BIN/fields"
check "... in a flight recorder" result_fields "$BIN/fields" --flight 1M
check "... in a condition, and in every view" result_fields_in_views
check "... with errno" result_field_before_errno
check "a hook list has all the types" through_a_list
check "a hook list of version 1 still opens" through_an_old_list
check "texts stay texts in JSON" in_exports
check "in a flight recorder" values "$BIN/fields" --flight 1M
check "under --min-duration" values "$BIN/fields" --min-duration 1ns
check "in a running process, and an argument that is called str" attached
check "a name that only some of the functions have" only_some_have_it
check "a mistake is refused, with the names that there are" mistakes

tap_done
