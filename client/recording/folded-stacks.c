/* Builds, sums up and writes the lines of folded stacks. */
#include "client/recording/folded-stacks.h"

#include <string.h>

#include "client/lookup.h"
#include "client/recording/stack-text.h"
#include "common/util/macros.h"
#include "common/util/text.h"

#define OVERFLOW_LINE "[too many stacks]"

void folded_stacks_done(struct folded_stacks *folded)
{
	json_decref(folded->weights);
}

/* The format has no escapes, so whatever its readers would misread is replaced. */
static void make_foldable(char *name)
{
	char *blank = strrchr(name, ' ');

	for (char *semicolon = name; (semicolon = strchr(semicolon, ';'));)
		*semicolon = ':';
	/* A number at the end would be a second weight, as in a differential flame graph. */
	if (blank && !blank[1 + strspn(blank + 1, DIGITS ".")])
		*blank = '_';
	/* inferno skips a line that begins like a comment. */
	if (*name == '#' || *name == ' ')
		*name = '_';
}

static int add_line(struct folded_stacks *folded, const char *line, uint64_t weight)
{
	json_int_t sum;

	if (!folded->weights && !(folded->weights = json_object()))
		return -ENOMEM;
	if (!json_object_get(folded->weights, line)) {
		folded->bytes += strlen(line);
		folded->is_full = folded->bytes > FOLDED_BYTES_MAX;
		if (folded->is_full)
			line = OVERFLOW_LINE;
	}
	if (__builtin_add_overflow(json_integer_value(json_object_get(folded->weights, line)),
				   weight, &sum))
		sum = INT64_MAX;
	return json_object_set_new(folded->weights, line, json_integer(sum)) < 0 ? -ENOMEM : 0;
}

int folded_stacks_add(struct folded_stacks *folded, const char *root, const struct run_stack *stack,
		      uint64_t weight)
{
	size_t levels = stack_level_count(stack);
	_cleanup_free_ char *line = malloc((levels + 1) * sizeof(MEMBER_OF(stack_text, text)));
	char *end;

	if (!line)
		return -ENOMEM;
	end = stpcpy(line, stack_text_fit(root, STACK_NAME_MAX).text);
	make_foldable(line);
	for (size_t level = 0; level < levels; level++) {
		struct stack_text name = stack_level_text(stack, level);

		make_foldable(name.text);
		end = stpcpy(stpcpy(end, end > line ? ";" : ""), name.text);
	}
	return add_line(folded, *line ? line : "?", weight);
}

int folded_stacks_add_name(struct folded_stacks *folded, const char *name, uint64_t weight)
{
	struct stack_text line = stack_text_fit(name, STACK_NAME_MAX);

	make_foldable(line.text);
	return add_line(folded, line.text, weight);
}

static int by_text(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

int folded_stacks_write(const struct folded_stacks *folded, FILE *out)
{
	_cleanup_free_ const char **lines =
		calloc(json_object_size(folded->weights) + 1, sizeof(*lines));
	size_t count = 0;

	if (!lines)
		return -ENOMEM;
	FOR_EACH_JSON_MEMBER(line, weight, folded->weights)
		if (json_integer_value(weight) > 0)
			lines[count++] = line;
	qsort(lines, count, sizeof(*lines), by_text);
	for (size_t i = 0; i < count; i++)
		fprintf(out, "%s %" JSON_INTEGER_FORMAT "\n", lines[i],
			json_integer_value(json_object_get(folded->weights, lines[i])));
	return 0;
}
