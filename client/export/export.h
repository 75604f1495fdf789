/* Writes a run in other tools' formats. Each reads the tallied file again. */
#pragma once

#include "client/report/run-tally.h"

/* With `only_pid`, every process but the tally's is left out. */
typedef int export_fn(struct run_tally *tally, bool only_pid, FILE *out,
		      struct client_error *error);

export_fn export_perfetto, export_presentmon;

/* It returns this if no hitch lost any time, and it has written nothing. */
#define EXPORT_IS_EMPTY 1
export_fn export_folded;

/* MangoHud has no process column, so only the windows of the report are written. */
export_fn export_mangohud;
