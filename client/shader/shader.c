#include "client/shader/shader.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>

#include "client/frame-file.h"
#include "client/frame-report.h"
#include "client/lines.h"
#include "client/lookup.h"
#include "common/json-number.h"
#include "common/named.h"
#include "common/text.h"

void shaders_done(struct shaders *self)
{
	for (size_t i = 0; i < self->count; i++) {
		free(self->list[i].name);
		free(self->list[i].missing);
		json_decref(self->list[i].sources);
		json_decref(self->list[i].uses);
	}
	free(self->list);
}

static bool is_named_for(const char *path, enum shader_stage stage)
{
	static const char *const others[STAGES] = {
		"vs|vsh|vertex|vp|glslv",   "tcs",           "tes", "gs|gsh|geometry",
		"fs|fsh|fragment|fp|glslf", "cs|csh|compute"
	};
	char pattern[192];

	snprintf(pattern, sizeof(pattern), "@(*.@(%s|%s)?(.glsl)|?(*[-_/])@(%s|%s).glsl)",
		 stage_ending(stage), others[stage], stage_ending(stage), others[stage]);
	return fnmatch(pattern, path, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

int shader_stage_of(const char *path, const char *name, enum shader_stage *ret,
		    struct client_error *error)
{
	for (*ret = 0; *ret < STAGES; ++*ret)
		if (name ? strcmp(name, stage_name(*ret)) == 0 : is_named_for(path, *ret))
			return 0;
	if (!name)
		return client_fail(
			error, -EINVAL,
			"the name %s tells no stage, as .vert or .frag would: add --stage", path);
	return client_fail(
		error, -EINVAL,
		"--stage takes vertex, tess-control, tess-evaluation, geometry, fragment or "
		"compute, not '%.80s'",
		name);
}

int shader_read(const char *path, char ret[static SHADER_BYTES_MAX + 1], struct client_error *error)
{
	_cleanup_(lines_close) struct lines lines = { 0 };
	int r = lines_open(&lines, path, error);
	size_t length = 0;

	while (r >= 0 && (r = lines_next(&lines, error)) > 0) {
		if (lines.is_too_long || lines.length + 1 > SHADER_BYTES_MAX - length)
			return client_fail(error, -EFBIG, "%s is over %u MiB", path,
					   SHADER_BYTES_MAX >> 20);
		if (memchr(lines.text, '\0', lines.length))
			return client_fail(error, -EILSEQ, "%s is no text: it has a NUL byte",
					   path);
		memcpy(ret + length, lines.text, lines.length);
		length += lines.length;
		ret[length++] = '\n';
	}
	if (r >= 0 && strspn(ret, " \t\n") == length)
		return client_fail(error, -ENODATA, "%s is empty", path);
	return r;
}

char *shader_text(const struct shader *shader)
{
	const json_t *source;
	char *text = NULL;
	size_t size, i;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;
	json_array_foreach(shader->sources, i, source)
		for (const char *at = json_string_value(source); *at;) {
			size_t length = strcspn(at, "\r\n");

			fprintf(out, "%.*s\n", (int)length, at);
			at += length + (text_after(at + length, "\r\n") ? 2 : at[length] != '\0');
		}
	fclose(out);
	return text;
}

static int add(struct shaders *self, const char *name, struct shader shader,
	       struct client_error *error)
{
	if (self->count == SHADERS_MAX)
		return client_fail(error, -E2BIG, "that is over %u shaders", SHADERS_MAX);
	shader.name = strdup(name);
	if (!shader.name || ARRAY_GROW(self->list, self->capacity, self->count + 1) < 0) {
		free(shader.name);
		return fail_for_memory(error);
	}
	text_make_valid(shader.name);
	shader.missing = shader.missing ? strdup(shader.missing) : NULL;
	json_incref(shader.sources);
	json_incref(shader.uses);
	self->list[self->count++] = shader;
	return 0;
}

static int add_file(struct shaders *self, const char *path, const struct shader_choice *choice,
		    struct client_error *error)
{
	_cleanup_free_ char *text = calloc(SHADER_BYTES_MAX + 1, 1);
	struct shader shader = { .is_es = choice->is_es };
	json_auto_t *sources = NULL;
	int r = text ? shader_read(path, text, error) : fail_for_memory(error);

	r = r < 0 ? r : shader_stage_of(path, choice->stage, &shader.stage, error);
	if (r < 0 || !text)
		return r;
	text_make_valid(text);
	shader.sources = sources = json_pack("[s]", text);
	return add(self, path, shader, error);
}

struct gathering {
	struct shaders *shaders;
	size_t first; /* of this capture's */
	const char *path;
	const struct shader_choice *choice;
	bool is_es;
	struct client_error *error;
};

static void add_use(json_t *uses, json_int_t program, const json_t *item)
{
	double time_ms = add_known(api_number(uses, "time_ms"), api_number(item, "time_ms"));
	json_t *programs = json_object_get(uses, "programs"), *known;
	bool is_new = true;
	size_t i;

	json_array_foreach(programs, i, known)
		is_new &= json_integer_value(known) != program;
	if (is_new)
		json_array_append_new(programs, json_integer(program));
	json_object_set_new(uses, "item_count", value_number(api_number(uses, "item_count") + 1));
	/* Not rounded, or thousands of small items would add up to nothing. */
	if (isfinite(time_ms))
		json_object_set_new(uses, "time_ms", json_real(time_ms));
}

/* Programs often share a shader, or are built again from the same text. */
static int add_stage(struct gathering *self, const json_t *item, const json_t *details,
		     enum shader_stage stage)
{
	json_auto_t *sources = json_array(), *uses = NULL;
	json_int_t program = 0;
	const json_t *entry;
	char name[48], file[PATH_MAX];
	size_t i;

	json_array_foreach(api_lookup(details, "shaders"), i, entry) {
		if (!api_text_is(entry, "stage", stage_name(stage)) ||
		    !api_text(entry, "source", NULL))
			continue;
		program = frame_count(api_lookup(entry, "program"), UINT32_MAX);
		json_array_append(sources, json_object_get(entry, "source"));
	}
	if (json_array_size(sources) == 0)
		return 0;
	/* Backwards, since items come program by program. */
	for (i = self->shaders->count; i > self->first; i--) {
		const struct shader *known = &self->shaders->list[i - 1];

		if (known->stage == stage && json_equal(known->sources, sources)) {
			add_use(known->uses, program, item);
			return 0;
		}
	}
	text_copy(file, sizeof(file), self->path);
	uses = json_pack("{ss s[] si sn}", "file", file, "programs", "item_count", 0, "time_ms");
	add_use(uses, program, item);
	snprintf(name, sizeof(name), "program %lld", program);
	return add(self->shaders, name,
		   (struct shader){ NULL, stage, self->is_es, sources, uses, NULL }, self->error);
}

static int add_missing(struct gathering *self, const json_t *item, const char *reason)
{
	char name[48], text[sizeof(self->error->message)];

	snprintf(name, sizeof(name), "program %.0f", api_number(item, "program"));
	text_copy(text, sizeof(text), reason);
	return add(self->shaders, name, (struct shader){ .stage = STAGES, .missing = text },
		   self->error);
}

/* A program with a vertex shader is the same in all its items. A pipeline need not be. */
static bool is_whole_program(const json_t *details, const json_t *item)
{
	const json_t *entry;
	size_t i;

	json_array_foreach(api_lookup(details, "shaders"), i, entry)
		if (text_matches(api_text(entry, "stage", ""), "@(vertex|compute)") &&
		    api_number(entry, "program") == api_number(item, "program"))
			return true;
	return false;
}

static bool is_chosen(const struct shader_choice *choice, const json_t *item)
{
	int64_t program = frame_count(api_lookup(item, "program"), UINT32_MAX);

	return program > 0 && (!choice->program || program == choice->program) &&
	       (!choice->item || api_number(item, "number") == (double)choice->item);
}

static int add_program(struct gathering *self, const struct frame *frame, const json_t *group)
{
	const char *only = self->choice->stage;
	json_auto_t *details = NULL;
	const json_t *number, *entry;
	size_t i, k;
	int r = 0;

	json_array_foreach(api_lookup(group, "items"), i, number) {
		const json_t *item = frame_item(frame->manifest, frame_count(number, INT32_MAX));

		if (r < 0 || !is_chosen(self->choice, item))
			continue;
		if (!is_whole_program(details, item))
			json_decref(take_ptr(details));
		if (!details && frame_details(frame, item, &details, self->error) < 0)
			return add_missing(self, item, self->error->message);
		json_array_foreach(api_lookup(details, "shaders"), k, entry)
			if (!api_text(entry, "source", NULL))
				return add_missing(self, item, api_text(entry, "missing", "?"));
		for (enum shader_stage stage = 0; r >= 0 && stage < STAGES; stage++)
			if (!only || strcmp(only, stage_name(stage)) == 0)
				r = add_stage(self, item, details, stage);
	}
	return r;
}

static int add_capture(struct gathering *self)
{
	_cleanup_(frame_done) struct frame frame = { 0 };
	int r = frame_file_read(self->path, &frame, self->error);
	json_auto_t *report = r < 0 ? NULL : frame_report(&frame);
	const json_t *group;
	size_t i;

	self->is_es = frame_is_es(&frame);
	json_array_foreach(api_lookup(report, "groups.program"), i, group)
		r = r < 0 ? r : add_program(self, &frame, group);
	if (r < 0 || self->shaders->count > self->first)
		return r;
	return client_fail(self->error, -ENOENT, "%s has no %s", self->path,
			   self->choice->program || self->choice->item || self->choice->stage
				   ? "such shader; 'gpactl report' lists its items and programs"
				   : "shaders: its draws use the fixed function");
}

int shaders_add(struct shaders *self, const char *path, const struct shader_choice *choice,
		struct client_error *error)
{
	if (frame_file_is(path))
		return add_capture(
			&(struct gathering){ self, self->count, path, choice, false, error });
	return add_file(self, path, choice, error);
}
