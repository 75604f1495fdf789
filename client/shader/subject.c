#include "client/shader/subject.h"

#include <string.h>

#include "client/shader/partners.h"
#include "client/shader/translate.h"
#include "client/shared-file.h"

struct code {
	const uint32_t *words;
	size_t count;
};

static void forget(struct cached_partner *partner)
{
	free(take_ptr(partner->source));
	spirv_done(&partner->module);
}

void partner_cache_done(struct partner_cache *cache)
{
	for (size_t i = 0; i < ARRAY_SIZE(cache->list); i++)
		forget(&cache->list[i]);
}

/* It copies the words, since a later partner can take its place in the cache. */
static int write_partner(const struct subject *self, struct partner_cache *cache,
			 enum shader_stage stage, const struct interface *interface, FILE *out,
			 struct client_error *error)
{
	_cleanup_free_ char *source = partner_source(stage, self->shader->stage, interface);
	json_auto_t *sources = json_pack("[s]", source), *errors = json_array();
	struct cached_partner *partner = NULL;
	int r;

	if (!source || !sources)
		return fail_for_memory(error);
	for (size_t i = 0; i < ARRAY_SIZE(cache->list); i++)
		if (cache->list[i].source && strcmp(cache->list[i].source, source) == 0)
			partner = &cache->list[i];
	if (!partner) {
		partner = &cache->list[cache->next++ % ARRAY_SIZE(cache->list)];
		forget(partner);
		r = glslang_compile(&(struct glslang_job){ stage, sources, self->deadline, errors },
				    &partner->module, error);
		if (r == -EINVAL)
			return client_fail(error, -EIO, "no %s shader can be made to fit it",
					   stage_name(stage));
		if (r < 0)
			return r;
		partner->source = take_ptr(source);
	}
	return (int)fwrite(partner->module.words, sizeof(uint32_t), partner->module.count, out);
}

/* Returns its file. */
static int make_request(const struct subject *self, struct partner_cache *cache,
			const struct interface *interface, struct code code,
			struct client_error *error)
{
	const enum shader_stage own = self->shader->stage;
	struct compile_request head = { .stage = own,
					.primitive_points = interface->primitive_points,
					.attributes = { { .components = 4 } },
					.colours = { { .components = 4 } },
					.descriptors = interface->descriptors };
	_cleanup_free_ char *bytes = NULL;
	size_t size;
	FILE *out = open_memstream(&bytes, &size);
	int r = 0;

	if (!out)
		return fail_for_memory(error);
	if (own == STAGE_VERTEX)
		memcpy(head.attributes, interface->inputs, sizeof(head.attributes));
	if (own == STAGE_FRAGMENT)
		memcpy(head.colours, interface->outputs, sizeof(head.colours));
	fwrite(&head, sizeof(head), 1, out);
	for (enum shader_stage stage = 0; r >= 0 && stage < STAGES; stage++) {
		r = stage == own ? (int)fwrite(code.words, sizeof(uint32_t), code.count, out)
		    : partner_is_needed(stage, own)
			    ? write_partner(self, cache, stage, interface, out, error)
			    : 0;
		head.words[stage] = (uint32_t)r;
	}
	if (fclose(out) != 0)
		return fail_for_memory(error);
	if (r < 0)
		return r;
	r = shared_file_new(memcpy(bytes, &head, sizeof(head)), size);
	return r < 0 ? client_fail(error, r, "cannot pass it on: %s", strerror(-r)) : r;
}

static int make_marked_request(struct subject *self, struct partner_cache *cache,
			       struct interface *interface, struct client_error *error)
{
	struct descriptors *descriptors = &interface->descriptors;
	size_t count = 0;
	_cleanup_free_ uint32_t *words =
		marks_insert(&self->module, &self->marks, descriptors->count, &count);

	if (!words)
		return fail_for_memory(error);
	descriptors->list[descriptors->count++] =
		(struct descriptor){ DESCRIPTOR_STORAGE_BLOCK, 1 };
	return make_request(self, cache, interface, (struct code){ words, count }, error);
}

int subject_prepare(struct subject *self, struct partner_cache *cache, struct client_error *error)
{
	const struct shader *shader = self->shader;
	const struct glslang_job job = { shader->stage, shader->sources, self->deadline,
					 self->errors };
	struct interface interface;
	int r;

	self->requests[BUILD_PLAIN] = self->requests[BUILD_MARKED] = -1;
	if (shader->missing)
		return client_fail(error, -ENODATA, "the capture has no source for it: %s",
				   shader->missing);
	r = translate(&job, shader->is_es, &self->module, self->notes, error);
	r = r < 0 ? r : interface_read(&self->module, shader->stage, &interface, error);
	if (r < 0)
		return r;
	r = marks_find(&self->module, &self->marks);
	if (r < 0)
		return client_fail(error, r,
				   "it has over %u lines and calls, or there is no memory",
				   MARKS_MAX);
	self->requests[BUILD_PLAIN] =
		make_request(self, cache, &interface,
			     (struct code){ self->module.words, self->module.count }, error);
	if (self->requests[BUILD_PLAIN] < 0)
		return self->requests[BUILD_PLAIN];
	self->requests[BUILD_MARKED] = make_marked_request(self, cache, &interface, error);
	return MIN(self->requests[BUILD_MARKED], 0);
}

void subject_done(struct subject *self)
{
	spirv_done(&self->module);
	marks_done(&self->marks);
	closep(&self->requests[BUILD_PLAIN]);
	closep(&self->requests[BUILD_MARKED]);
}
