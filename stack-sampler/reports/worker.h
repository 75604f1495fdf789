/* The thread that unwinds, reads symbols and sends reports, so that sampling never waits for it. */
#pragma once

#include "stack-sampler/sampling/sample-set.h"

#define QUEUED_REPORTS_MAX 1024

int worker_start(void);

/* Finishes the reports that are queued. */
void worker_stop(void);

/* These two duplicate the socket, and take a reference to the set, which for a hitch may be NULL.
 */
void worker_report_hitch(int socket, struct sample_set *set, const struct sampler_notice *hitch);
void worker_report_profile(int socket, struct sample_set *set, uint64_t end_ns);
