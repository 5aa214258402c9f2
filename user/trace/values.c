// SPDX-License-Identifier: GPL-2.0
#include "trace/values.h"

static bool is_number(const struct traced_parameter *parameter)
{
	if (parameter->kind == TRACE_VALUE_FLOAT)
		return parameter->size == sizeof(float) || parameter->size == sizeof(double);
	return parameter->kind && parameter->kind < TRACE_VALUE_UNREAD && parameter->size &&
	       parameter->size <= sizeof(u64);
}

static u32 nr_results(const struct traced_function *function)
{
	return function->nr_fields ? FIRST_RESULT_FIELD + function->nr_fields :
				     1U + function->has_errno;
}

bool value_words__get(struct value_words words, u32 parameter, struct datum *datum)
{
	const struct traced_function *function = words.function;
	const struct traced_parameter *own;
	bool is_argument = parameter && parameter < function->nr_parameters;
	u32 nr_values = is_argument ? function->nr_parameters - 1 : nr_results(function);
	u32 index = is_argument ? parameter - 1 :
		    parameter ? FIRST_RESULT_FIELD + parameter - function->nr_parameters : 0;

	*datum = (struct datum){ .is_unreadable = true };
	if (parameter >= function->nr_parameters + function->nr_fields || index >= words.count)
		return false;
	own = &function->parameters[parameter];
	if (parameter__is_text(own) || (own->may_fail && is_number(own)))
		*datum = datum_at((const u16 *)words.bits, words.count, nr_values, index,
				  parameter__is_text(own));
	else if (is_number(own))
		*datum = (struct datum){ .bits = words.bits[index] };
	else
		return false;
	if (!datum->is_unreadable && is_number(own))
		datum->bits = extend_value(own->kind, own->size, datum->bits);
	/* No hook records more, so nothing that shows a text need have room for it. */
	datum->is_cut |= datum->length > MAX_TEXT;
	datum->length = min(datum->length, (u32)MAX_TEXT);
	return true;
}

bool value_words__errno(struct value_words words, struct datum *datum)
{
	*datum = datum_at((const u16 *)words.bits, words.count, nr_results(words.function),
			  ERRNO_INDEX, false);
	return words.function->has_errno && (datum->bits || datum->is_unreadable);
}

struct datum values__argument(const struct values *arguments, u32 index)
{
	struct datum datum;

	value_words__get(values__words(arguments), 1 + index, &datum);
	return datum;
}

struct datum values__result(const struct values *result)
{
	struct datum datum;

	value_words__get(values__words(result), 0, &datum);
	return datum;
}

u32 values__errno(const struct values *result)
{
	struct datum datum;

	return value_words__errno(values__words(result), &datum) ? datum.bits : 0;
}

const char *parameter__enumerator(const struct traced_parameter *parameter, u64 bits)
{
	for (u32 i = 0; i < parameter->nr_enumerators; i++) {
		if (parameter->enumerators[i].value == bits)
			return parameter->enumerators[i].name;
	}
	return NULL;
}
