#include "client/shader/spirv.h"

#include <string.h>

#include "common/macros.h"
#include "common/text.h"

#define MAGIC 0x07230203
/* The specification's own limit. */
#define IDS_MAX 4194303U

static bool is_type(const uint32_t *instruction)
{
	return spirv_op(instruction) >= OP_TYPE_VOID && spirv_op(instruction) <= OP_TYPE_FUNCTION;
}

const uint32_t *spirv_operand(const struct spirv *self, const uint32_t *instruction, size_t place)
{
	static const uint32_t nothing = 0;
	uint32_t id = spirv_word(instruction, place);

	return id < self->bound && self->ids[id].definition ? self->ids[id].definition : &nothing;
}

/* Names and decorations come before the types, so they are not taken for one. */
bool spirv_has_value(const struct spirv *self, const uint32_t *instruction)
{
	const uint32_t *type = spirv_operand(self, instruction, 1);

	return spirv_length(instruction) > 2 && is_type(type) && type < instruction;
}

/* Id 0 is never used, and stands for those that are out of bounds. */
static struct spirv_id *id_at(const struct spirv *self, const uint32_t *instruction, size_t place)
{
	uint32_t id = spirv_word(instruction, place);

	return &self->ids[id < self->bound ? id : 0];
}

static void take(struct spirv *self, const uint32_t *instruction)
{
	struct spirv_id *first = id_at(self, instruction, 1);

	if (is_type(instruction) || spirv_op(instruction) == OP_LABEL) {
		first->definition = instruction;
	} else if (spirv_has_value(self, instruction)) {
		id_at(self, instruction, 2)->definition = instruction;
	} else if (spirv_op(instruction) == OP_NAME) {
		first->name = instruction;
	} else if (spirv_op(instruction) == OP_ENTRY_POINT) {
		self->entry = spirv_word(instruction, 2);
	} else if (spirv_op(instruction) == OP_STORE) {
		first->store = first->is_stored ? NULL : instruction;
		first->is_stored = true;
	}
	self->ids[0] = (struct spirv_id){ 0 };
}

int spirv_read(struct spirv *self, uint32_t *words, size_t count)
{
	self->words = words;
	if (count < SPIRV_HEAD_WORDS || words[0] != MAGIC || words[SPIRV_BOUND_WORD] - 1 >= IDS_MAX)
		return -EBADMSG;
	self->ids = calloc(words[SPIRV_BOUND_WORD], sizeof(*self->ids));
	if (!self->ids)
		return -ENOMEM;
	self->count = count;
	self->bound = words[SPIRV_BOUND_WORD];
	FOR_EACH_INSTRUCTION(instruction, self) {
		if (!spirv_length(instruction) ||
		    spirv_length(instruction) > (size_t)(words + count - instruction))
			return -EBADMSG;
		take(self, instruction);
	}
	return 0;
}

void spirv_done(struct spirv *self)
{
	free(self->words);
	free(self->ids);
	*self = (struct spirv){ 0 };
}

void spirv_name(const struct spirv *self, uint32_t id, char *ret, size_t size)
{
	const uint32_t *name = id < self->bound ? self->ids[id].name : NULL;
	int length = name ? 4 * ((int)spirv_length(name) - 2) : 0;

	snprintf(ret, size, "%.*s", MAX(length, 0), length > 0 ? (const char *)(name + 2) : "");
	ret[strcspn(ret, "(")] = '\0';
	text_make_printable(ret);
}
