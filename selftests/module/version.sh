#!/bin/sh
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=selftests/lib/tap.sh
. ../lib/tap.sh
[ -f other_abi.ko ] || skip_all "the stand-in module was not built: there is no kernel tree"
[ -f /lib/modules/sledtrace.ko ] || skip_all "there is no /lib/modules/sledtrace.ko to load again"

rmmod sledtrace && insmod other_abi.ko
check "a module of another ABI version is refused" fails_with 'ABI version 99.*needs 3' \
	"$SLEDTRACE" record -o "$TAP_TMP/trace" -- ./sleds
rmmod other_abi && insmod /lib/modules/sledtrace.ko
check "the same command works with our own" "$SLEDTRACE" record -o "$TAP_TMP/trace" -- ./sleds

tap_done
