/* The kinds of file that gpactl writes, and how each is told from its first bytes. */
#pragma once

#include <stdbool.h>

/* The first line of each of our own formats is one of these and a version number. */
#define RECORDING_MAGIC "gpad-recording "
#define FRAME_MAGIC "gpad-frame "

enum file_kind {
	FILE_RECORDING,
	FILE_CAPTURE,
	FILE_PERFETTO,
	FILE_PRESENTMON,
	FILE_MANGOHUD,
	FILE_PROFILE_OR_TRACE,
	FILE_CPU_PROFILE,
	FILE_CALL_COUNTS,
	FILE_PNG,
	/* These have no signature, so they can be ruled out but never recognised. */
	FILE_SHADER,
	FILE_PIXELS,
	FILE_FOLDED_STACKS,
	FILE_KINDS
};

/* The name with its article, as in "a recording". */
const char *file_kind_name(enum file_kind kind);

/* The kind whose signature a regular file has, or FILE_KINDS if none or if it cannot be read. */
enum file_kind file_kind_of(int fd);

/* Whether a regular file could have been written as this kind. */
bool file_kind_fits(int fd, enum file_kind kind);
