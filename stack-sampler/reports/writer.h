/* Builds a stack_report and sends it. */
#pragma once

#include "stack-sampler/reports/awaited.h"

struct report_writer {
	struct stack_report *report; /* with room for the largest */
	char text[REPORT_TEXT_MAX];
};

struct report_writer *report_writer_new(void);
void report_writer_free(struct report_writer *writer);
DEFINE_CLEANUP(struct report_writer *, report_writer_free)

/* Starts a new report. */
void report_begin(struct report_writer *writer, enum no_stack no_stack, uint64_t sampled_ns);

/* `awaited` may be NULL. */
void report_add_stack(struct report_writer *writer, const struct stack_group *group,
		      enum thread_state state, const struct awaited_thread *awaited);

/* Text that does not fit any more becomes unknown. */
report_text report_add_text(struct report_writer *writer, const char *text);

/* Waits a while for room in the socket. */
bool report_send(struct report_writer *writer, int socket);
