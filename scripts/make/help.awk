# SPDX-License-Identifier: GPL-2.0
#
# Reads the preprocessed sources of the commands, since a cross build cannot run the tool. For each
# DEFINE_COMMAND() it prints "@NAME SUMMARY", and then what 'sledtrace NAME --help' prints.

function unquote(literal,    text, at, escaped)
{
	literal = substr(literal, 2, length(literal) - 2)
	while ((at = index(literal, "\\"))) {
		escaped = substr(literal, at + 1, 1)
		text = text substr(literal, 1, at - 1) (escaped == "n" ? "\n" : escaped)
		literal = substr(literal, at + 2)
	}
	return text literal
}

function print_command()
{
	if (string["help"] !~ /^usage: /) {
		print "the help of '" string["name"] "' must be a string in its own file" \
		      " that starts with 'usage: '" >"/dev/stderr"
		exit 1
	}
	printf "@%s %s\n%s", string["name"], string["summary"], string["help"]
	split("", string)
	in_command = 0
}

# A run of literals belongs to the identifier before it, be that an array or a member.
function take(token)
{
	if (token ~ /^"/) {
		string[owner] = (previous == owner ? "" : string[owner]) unquote(token)
	} else if (token == ";") {
		if (in_command)
			print_command()
	} else {
		if (previous == "command" && token ~ /_command$/)
			in_command = 1
		else if (in_command && previous ~ /^(help|summary)$/ && token in string)
			string[previous] = string[token]
		owner = token
	}
	previous = token
}

{
	while (match($0, /"([^"\\]|\\.)*"|'([^'\\]|\\.)*'|[A-Za-z_][A-Za-z_0-9]*|;/)) {
		found = substr($0, RSTART, RLENGTH)
		$0 = substr($0, RSTART + RLENGTH)
		take(found)
	}
}
