#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# usage: complete.sh COMPLETION TOOL WORD...
#
# Prints, sorted and on one line, what COMPLETION offers for the last WORD.

# shellcheck source=/dev/null
. "$1"
shift
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
_sledtrace "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
printf '%s\n' "${COMPREPLY[@]}" | LC_ALL=C sort -u | paste -sd ' '
