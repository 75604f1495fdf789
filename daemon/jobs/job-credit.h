/* Credits processes with the GPU time that their jobs show and fdinfo does not. */
#pragma once

#include "daemon/store/store.h"

/* It follows the sample's clients and its figures of jobs, which are of the last interval_s. */
void job_credit_add(struct store *store, double interval_s);
