// SPDX-License-Identifier: GPL-2.0
/* The reader's side of code that is generated during the recording; see plan/generated.h. */
#include "abi/sandbox.h"
#include "plan/generated.h"
#include "plan/watches.h"
#include "record/recorder.h"

bool target__is_shown_code(const struct target *target)
{
	return READ_ONCE(sandbox_of(target->backend->area)->filter) == SANDBOX_SHOWN_CODE;
}

void target__read_new_code(struct target *target)
{
	const struct backend *backend = target->backend;
	struct sandbox *sandbox = sandbox_of(backend->area);
	enum code_verdict verdict = CODE_UNREAD;
	struct span code;

	if (!target__is_shown_code(target))
		return;
	/* A thread that has yet to say where its code is has yet to post its notice too. */
	if (process__read(target->process, (unsigned long)&backend->runtime.state->shown_code,
			  &code,
			  sizeof(code)) || !code.end)
		return;
	if (process__refresh(target->process))
		verdict = code.start ? process__judge_new_code(target->process, code.start, code.end) :
				       process__judge_writable(target->process);
	if (verdict == CODE_MAY_SANDBOX && target->plan.checks_seccomp)
		WRITE_ONCE(sandbox->filter, SANDBOX_NEW_SYSCALL);
	else if (verdict >= CODE_UNREAD)
		WRITE_ONCE(alerts_of(backend->area)->unwatched, ALERT_RAISED);
}

/* If that cannot be told, the process has gone or its hooks are off. */
static bool read_flags(const struct target *target, u32 *flags)
{
	struct gate head;

	if (process__read(target->process, (unsigned long)target->backend->runtime.gate, &head,
			  offsetof(struct gate, whole_session)) || !head.session)
		return false;
	*flags = head.flags;
	return true;
}

/* The threads see to all code that a watch sees coming. This finds any other, such as shmat()'s. */
void target__audit_code(struct target *target)
{
	struct plan *plan = &target->plan;
	enum code_verdict verdict;
	u32 flags;

	if (plan->has_unread_code || plan->trusts_jit || target__is_shown_code(target) ||
	    !process__refresh(target->process))
		return;
	verdict = process__judge_generated(target->process);
	/* Only now, since a thread raises its flag before it makes the code. */
	if (!read_flags(target, &flags))
		return;
	if (flags & GATE_UNREAD_CODE)
		plan__note_unread_code(plan);
	else if (verdict >= CODE_UNREAD && !plan->has_twins)
		output__note_uncounted(&target->recorder->output,
				       "the process has generated code unseen, which may start a child\n"
				       "attach again, now that the code is there");
}
