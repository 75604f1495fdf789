/* Explains a hitch with the samples that were taken while it was late. */
#pragma once

#include "stack-sampler/reports/writer.h"

/* `set` is NULL if the frame ended before it could be sampled. */
void report_hitch(struct report_writer *writer, struct sample_set *set,
		  const struct sampler_notice *hitch);
