/* Sends every stack of a part of a profile to the client that asked for it. */
#pragma once

#include "stack-sampler/reports/writer.h"

void report_profile(struct report_writer *writer, struct sample_set *set, uint64_t end_ns,
		    int socket);
