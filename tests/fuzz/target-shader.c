/* A shader's source, what the compilers make of one, and the values of a watch. */
#include <string.h>

#include "client/shader/hot-spots.h"
#include "client/shader/interface.h"
#include "client/shader/modernize.h"
#include "client/shader/partners.h"
#include "client/shader/side-effects.h"
#include "client/shader/undecoded.h"
#include "client/shader/watch-source.h"
#include "client/shader/watch-values.h"
#include "common/text.h"
#include "tests/fuzz/fuzz.h"

#define LINES_WATCHED 3
/* Larger ones are only slow. */
#define IDS_MAX 10000

static size_t count_lines(const char *text)
{
	size_t count = 0;

	for (; (text = strchr(text, '\n')); text++)
		count++;
	return count;
}

/* The call must stand before the first of the definitions, and so within the shader's own lines. */
static void try_watch(const char *source, uint32_t line, unsigned int guess)
{
	const struct watch_subject subject = { line % 2 ? STAGE_FRAGMENT : STAGE_VERTEX,
					       .guess = guess };
	_cleanup_(tokens_done) struct tokens tokens = { 0 };
	_cleanup_free_ char *text = NULL;
	struct client_error error;
	const char *call;

	check(tokens_read(&tokens, source) == 0);
	if (watch_rewrite(&tokens, &subject, &(struct watch_point){ line, "\x01", 0 }, &text,
			  &error) < 0)
		return;
	call = strstr(text, WATCH_FUNCTION "((\x01));");
	check(call && count_lines(text) - count_lines(call) < tokens.line_count);
}

void fuzz_glsl(char *input, size_t size)
{
	_cleanup_(tokens_done) struct tokens tokens = { 0 };
	_cleanup_free_ char *plain = NULL, *modern = NULL;
	json_auto_t *notes = json_array();
	struct client_error error;

	text_make_valid(input);
	watch_point_parse(input, &(struct watch_point){ 0 }, &error);
	check(tokens_read(&tokens, input) == 0 && side_effect_line(&tokens) <= tokens.line_count);
	plain = tokens_write(&tokens);
	check(plain && count_lines(plain) == tokens.line_count);
	modern = modernize(&tokens, size % STAGES, 1, notes);
	check(modern && is_utf8(modern, strlen(modern)));
	check(count_lines(strstr(modern, "\n#line 1\n") + 1) == tokens.line_count + 1);
	for (uint32_t i = 0; i < LINES_WATCHED; i++)
		try_watch(input, tokens.line_count - (uint32_t)(size * i % tokens.line_count),
			  i / 2);
}

static void try_costs(const struct spirv *module, const struct marks *marks, const char *code)
{
	_cleanup_(costs_done) struct costs costs = { module, marks, .unknown_trips = 8 };
	_cleanup_(assembly_done) struct assembly assembly = { 0 };
	_cleanup_free_ char *repaired = undecoded_repair(code);

	check(repaired && (strstr(code, "(invalid instruction)") || strcmp(repaired, code) == 0));
	for (int is_from_code = 0; is_from_code < 2; is_from_code++) {
		json_auto_t *spots = NULL;

		if (is_from_code ? assembly_read(&assembly, repaired) < 0 ||
					   costs_of_code(&costs, &assembly) < 0
				 : costs_of_operations(&costs) < 0)
			continue;
		spots = hot_spots_of(&costs, code, 2);
		check_json(spots);
	}
}

/* The size of a module in words, the module, and machine code. */
void fuzz_compiled(char *input, size_t size)
{
	_cleanup_(spirv_done) struct spirv module = { 0 }, marked = { 0 };
	_cleanup_(marks_done) struct marks marks = { 0 };
	struct client_error error;
	struct interface interface;
	uint32_t count = 0, *words;
	size_t marked_count;

	memcpy(&count, input, MIN(size, sizeof(count)));
	if (count >= size / sizeof(count) || count < SPIRV_HEAD_WORDS)
		return;
	words = memcpy(malloc(count * sizeof(count)), input + sizeof(count), count * sizeof(count));
	words[SPIRV_BOUND_WORD] %= IDS_MAX;
	input += (count + 1) * sizeof(count);
	text_make_valid(input);
	if (spirv_read(&module, words, count) < 0 || marks_find(&module, &marks) < 0)
		return;
	if (interface_read(&module, size % STAGES, &interface, &error) == 0)
		for (enum shader_stage stage = 0; stage < STAGES; stage++)
			if (partner_is_needed(stage, size % STAGES))
				free(partner_source(stage, size % STAGES, &interface));
	words = marks_insert(&module, &marks, 0, &marked_count);
	check(words && spirv_read(&marked, words, marked_count) == 0);
	try_costs(&module, &marks, input);
}

/* The record, and then a blob on each line. */
void fuzz_watch_values(char *input, size_t size)
{
	_cleanup_(frame_done) struct frame frame = { .manifest = json_loads(strsep(&input, "\n"), 0,
									    NULL) };
	_cleanup_(watch_values_done) struct watch_values values = { 0 };
	_cleanup_(picture_done) struct picture view = { 0 }, exact = { 0 };
	json_auto_t *all = NULL;
	struct client_error error;

	for (const char *line; (line = strsep(&input, "\n"));) {
		check(ARRAY_GROW(frame.blobs, frame.blob_capacity, frame.blob_count + 1) == 0);
		frame.blobs[frame.blob_count++] =
			(struct blob){ strdup(line), .size = strlen(line) };
	}
	if (watch_values_read(&values, &frame, &error) < 0 || !values.value_count)
		return;
	all = json_pack("[ooo]", watch_summary(&values),
			watch_vertex(&values, watch_middle(&values)),
			watch_pixel(&values, values.width - 1, values.height - 1));
	check_json(all);
	check(watch_pictures(&values, &view, &exact) == 0);
}
