#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Gives busybox and dropbear work to do: alone, stripped with every function hooked, and with their
# symbols. The folders full/ and bare/ have the two builds, and out/ gets the results.

set -e
SLEDTRACE=${SLEDTRACE:-sledtrace}
STEADY=$PWD/steady.so

# thrice NAME PROGRAM ARGUMENT...
thrice() {
	name=$1 program=$2
	shift 2
	LD_PRELOAD=$STEADY "bare/$program" "$@" <work/input >"out/$name.alone"
	LD_PRELOAD=$STEADY "$SLEDTRACE" record -f '*' -o "out/$name.bare.trace" -- \
		"bare/$program" "$@" <work/input >"out/$name.bare" 2>"out/$name.log"
	LD_PRELOAD=$STEADY "$SLEDTRACE" record -f '*' --object "$program" \
		-o "out/$name.full.trace" -- "full/$program" "$@" <work/input >"out/$name.full" 2>&1
}

# log_in NAME [RECORDER...]: no port is opened.
log_in() {
	name=$1
	shift
	HOME=$PWD/home LD_PRELOAD=$STEADY ./pair \
		"$* bare/dropbearmulti dropbear -i -r key 2>out/$name.log" \
		bare/dropbearmulti dbclient -y -y -i key -J '&9' user@server \
		'sort | md5sum' <work/input >"out/$name"
}

# shellcheck disable=SC2016 # these are programs for awk and ash
{
	thrice awk busybox awk '{ n[$1 % 7] += $2 }
		END { for (i = 0; i < 7; i++) printf "%d %x\n", i, n[i] }'
	thrice ash busybox ash -c 'f() { echo "${1%?}:$(($2 * 3))"; }
		while read -r a b; do f $a $b; done
		command eval "echo \${unset?}" 2>/dev/null || echo recovered'
}
thrice sed busybox sed -e 's/\([0-9]\)1/<\1>/g' -e '/99/d'
thrice bzip2 busybox bzip2 -1

bare/dropbearmulti dropbearkey -t ed25519 -f key >/dev/null 2>&1
bare/dropbearmulti dropbearkey -t ecdsa -f other-key >/dev/null 2>&1
thrice dropbearkey dropbearmulti dropbearkey -y -f key
thrice dropbearconvert dropbearmulti dropbearconvert dropbear dropbear other-key /dev/stdout

mkdir -m 700 home home/.ssh
(umask 077 && grep ^ssh- out/dropbearkey.alone >home/.ssh/authorized_keys)
log_in server.alone
log_in server.bare "$SLEDTRACE record -f '*' -o out/server.bare.trace --"
