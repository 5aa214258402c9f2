#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# --when keeps exactly the calls for which its condition holds, and those beneath them.

# shellcheck source=selftests/conditions/lib.sh
. ./lib.sh

# requests COUNT OPTION...: so many whole requests.
requests() {
	count=$1
	shift
	keeps serve "handle $count parse $((2 * count)) store $count" "$@"
}

failed_open() {
	start_target "$PROGRAM" files &&
		start_recording -f open --args 'open@str,int=errno' --when 'open:ret<0' && go &&
		finish_target && finish_recording && has 'open 1' &&
		shows 'open\("/no/such/file", 0\) = -1 ENOENT' replay
}

# Nothing reads the ring, which would be full many times over if the other calls were written.
decided_in_the_target() {
	start_target "$PROGRAM" bulk &&
		start_recording -f parse --when 'parse:field==5' --buffer 64K --no-wait &&
		kill -STOP "$recorder" && go && wait_for '^done' "$OUTPUT" "$target" &&
		kill -CONT "$recorder" && stop_recording && has 'parse 2'
}

check "an argument, a field, a text, an enumerator, a mask and a float" requests 4 --when \
	'handle:length==3 && request->topic!="sensor/*" && request->kind==PUT && (request->flags & 1) == 1 && !(share>=0.08)'
check "the result and errno, which are then shown" keeps serve 'store 5' \
	--when 'store:ret<0 && errno==ENOSPC'
check "... in replay" shows 'store\(\) = -1 ENOSPC' replay
check "what is beneath a call waits for its result" requests 110 --when 'handle:ret<0 || length<1'
check "the failed open() of a running process" failed_open
check "unreadable values and cut texts are counted, and hold no condition" \
	keeps pointers 'unjudged 5 handle 1' --when 'handle:request->topic=="*g"'
check "calls that are left by a jump have no result" \
	keeps jumps 'unjudged 10 attempt 10 parse 10' --when 'attempt:ret<0'
check "in recursion, the outermost call that holds is kept whole" \
	keeps recursion 'descend 30 parse 30' --when 'descend:ret==2 || level==1'

# The rest is the same on every machine, and slow on an emulated one.
[ "${SLEDTRACE_TARGET%% *}" = host ] || tap_done

for kind in $(flavours); do
	check "$kind: beneath a call that holds" with "bin/$kind/service" requests 200 \
		--when 'handle:length>=8'
done
check "what the entry tells is decided in the target" ending_target decided_in_the_target
check "several conditions of a function, and of others" keeps serve 'handle 200 parse 400 store 201' \
	--when 'handle:length==1' --when 'handle:length==2' --when 'store:id==5 || id==11'
check "numbers in all of C's forms" requests 400 \
	--when 'handle:length==1u || length==0x2UL || length==0b11 || length==+04'
check "a text by pattern" requests 500 --when 'handle:request->topic==sensor/[01]'
check "a text with quotes and a newline" requests 250 --when 'handle:request->topic=="a \"?\"\n"'
check "a negative enumerator" requests 200 --when 'handle:request->kind<=DROP'
check "a value that --args has too, and one that it has not" requests 1 \
	--args 'handle@request->topic,length' --when 'handle:length==7 && request->id<10'
check "... are each shown once" shows 'handle\(request->topic="a .*", length=7, request->id=7\) \{' replay
check "arguments of a list of types" keeps serve 'store 3' --args store@int --when 'store:arg1<3'
check "the C library needs no types, and no -f" only '' keeps files 'open 1' \
	--when 'open:arg1=="/no/*" && errno!=0'
check "a negation does not make an unreadable value hold" \
	keeps pointers 'unjudged 4 handle 1' --when 'handle:!(request->topic=="lo*")'
check "but another comparison can" keeps pointers 'unjudged 3 handle 3' \
	--when 'handle:!request || request->topic=="l*"'
check "a text can be NULL" keeps pointers 'unjudged 2 handle 1' \
	--when 'handle:request && request->topic==NULL'
check "a jump ends a call that was kept at its entry" keeps jumps 'attempt 3 parse 3' \
	--when 'attempt:number<3'
check "a call beneath others that fail at the entry" keeps recursion 'descend 30 parse 30' \
	--when 'descend:level==2'
if [ -f bin/throws ]; then
	check "exceptions, and a C++ name" with bin/throws only '-f shop::*' keeps - \
		'unjudged 8 shop::order 14 shop::price 14' --when 'shop::order:item==tea || ret<0'
fi

record jumps --when 'attempt:ret<0' >/dev/null
for view in report replay info 'export --format chrome' 'export --format folded' \
	'export --format flamegraph' 'export --format jsonl'; do
	# shellcheck disable=SC2086 # a list of words
	check "$view says that calls were selected" shows "when (.|&#39;)attempt:ret" $view
	# shellcheck disable=SC2086
	check "$view tells of the calls that were not judged" shows 'not judge 10 calls|"unjudged": ?10' $view
done

tap_done
