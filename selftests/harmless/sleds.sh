#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# The cases with every other kind of sled, and in a static program with and without symbols.

# shellcheck source=selftests/harmless/cases.sh
. ./cases.sh

for kind in $(flavours); do
	[ "$kind" = "${BIN##*/}" ] || [ "$kind" = moved ] || check_kind "$kind"
done

tap_done
