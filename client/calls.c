#include "client/calls.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "common/call-tally.h"
#include "common/fd-passing.h"
#include "common/text.h"

int calls_start(struct calls *calls, const char *path, struct client_error *error)
{
	char place[64];

	calls->path = path;
	calls->file = open(path, O_WRONLY | O_CREAT | O_NOCTTY | O_CLOEXEC, 0666);
	if (calls->file < 0)
		return fail_with_errno(error, "cannot write %s", calls->path);
	calls->memory = sealed_file_new(TALLY_NAME, sizeof(struct call_tally));
	snprintf(place, sizeof(place), "/proc/%d/fd/%d", getpid(), calls->memory);
	if (calls->memory < 0 || setenv(TALLY_VARIABLE, place, true) < 0)
		return fail_with_errno(error, "cannot make room for the counts");
	return 0;
}

static int most_calls_first(const void *left, const void *right)
{
	const struct tally_entry *a = left, *b = right;

	if (a->calls != b->calls)
		return a->calls < b->calls ? 1 : -1;
	return strncmp(a->name, b->name, sizeof(a->name));
}

int calls_save(struct calls *calls, struct client_error *error)
{
	_cleanup_free_ struct call_tally *tally = malloc(sizeof(*tally));
	_cleanup_fclose_ FILE *file = NULL;

	/* A pipe or a terminal has no length. */
	if (!tally || pread(calls->memory, tally, sizeof(*tally), 0) != sizeof(*tally) ||
	    (ftruncate(calls->file, 0) < 0 && errno != EINVAL))
		return fail_with_errno(error, "cannot write %s", calls->path);
	file = fdopen(calls->file, "w");
	if (!file)
		return fail_with_errno(error, "cannot write %s", calls->path);
	calls->file = -1;
	qsort(tally->entries, TALLY_FUNCTIONS_MAX, sizeof(*tally->entries), most_calls_first);
	fputs("function,calls\n", file);
	for (size_t i = 0; i < TALLY_FUNCTIONS_MAX && tally->entries[i].calls > 0; i++) {
		char name[sizeof(tally->entries[i].name)];

		/* The program could have written anything there. */
		text_copy(name, sizeof(name), tally->entries[i].name);
		if (text_matches(name, "?(e)gl+([A-Za-z0-9_])"))
			fprintf(file, "%s,%" PRIu64 "\n", name, (uint64_t)tally->entries[i].calls);
	}
	return fflush(file) != 0 || ferror(file)
		       ? fail_with_errno(error, "cannot write %s", calls->path)
		       : 0;
}

void calls_done(struct calls *calls)
{
	closep(&calls->file);
	closep(&calls->memory);
}
