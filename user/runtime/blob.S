/* SPDX-License-Identifier: GPL-2.0 */
/* Carries the linked runtime inside the tool, as data. */
	.section .rodata
	.balign	16
	.global	runtime_blob, runtime_blob_end
runtime_blob:
#ifdef RUNTIME_FILE
	.incbin	RUNTIME_FILE
#endif
runtime_blob_end:

	.balign	16
	.global	runtime_notes, runtime_notes_end
runtime_notes:
#ifdef NOTES_FILE
	.incbin	NOTES_FILE
#endif
runtime_notes_end:

	.section .note.GNU-stack, "", %progbits
