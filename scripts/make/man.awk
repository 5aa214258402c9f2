# SPDX-License-Identifier: GPL-2.0
#
# usage: awk -v version=VERSION -v help=FILE -f man.awk TEMPLATE
#
# Prints the manual page, with the output of help.awk, in FILE, set in place of @COMMANDS@.

# Unescaped, roff would print typographic hyphens and quotes, which a shell does not accept.
function escape(text,    result, i, c)
{
	for (i = 1; i <= length(text); i++) {
		c = substr(text, i, 1)
		result = result (c in escapes ? escapes[c] : c)
	}
	return (result ~ /^\./ ? "\\&" : "") result
}

# Options are bold, and the names of their values italic.
function mark_up(tag,    words, count, i, result)
{
	count = split(tag, words, " ")
	for (i = 1; i <= count; i++)
		result = result (i > 1 ? " " : "") (words[i] ~ /^[[A-Z]/ ? "\\fI" : "\\fB") \
			 escape(words[i]) "\\fR"
	return result
}

function begin(kind, request)
{
	if (block == kind && kind != "option")
		return
	if (block == "verbatim")
		print ".fi"
	if (request != "")
		print request
	block = kind
}

function set_option(text,    gap)
{
	begin("option", ".TP")
	gap = index(text "  ", "  ")
	print mark_up(substr(text, 1, gap - 1))
	described = 0
	set_description(substr(text, gap))
}

# A description with columns of its own is a table, and keeps its lines.
function set_description(text)
{
	sub(/^ +/, "", text)
	if (text == "")
		return
	if (described++ && text ~ /  /)
		print ".br"
	print escape(text)
}

function set_line(line,    text)
{
	text = line
	sub(/^ +/, "", text)
	if (line ~ /^@/) {
		begin("heading", "")
		sub(/ /, ": ", line)
		print ".SS \"" escape(substr(line, 2)) "\""
	} else if (line == "") {
		begin("gap", "")
	} else if (line ~ /^(usage|examples?):/ || (block == "verbatim" && line ~ /^ /)) {
		begin("verbatim", block == "heading" ? ".nf" : ".PP\n.nf")
		print escape(line)
	} else if (line ~ /^(  |      )-/) {
		set_option(text)
	} else if (line ~ /^ / && block == "option") {
		set_description(text)
	} else if (line ~ /^ /) {
		begin("verbatim", ".PP\n.nf")
		print escape(line)
	} else {
		begin("prose", ".PP")
		print escape(line)
	}
}

BEGIN {
	escapes["\\"] = "\\e"
	escapes["-"] = "\\-"
	escapes["'"] = "\\(aq"
	escapes["\""] = "\\(dq"
	escapes["`"] = "\\(ga"
	escapes["^"] = "\\(ha"
	escapes["~"] = "\\(ti"
}

$0 == "@COMMANDS@" {
	while ((getline line <help) > 0)
		set_line(line)
	begin("gap", "")
	next
}

{
	sub(/@VERSION@/, version)
	print
}
