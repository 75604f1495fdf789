#include "cli/buffer-text.h"

#include <math.h>
#include <string.h>

#include "client/api.h"

static const struct number_type {
	const char *name, *gl_name;
	size_t size, in_row;
	int width;
} types[] = {
	{ "hex", "", 1, 16, 2 },
	{ "f32", "GL_FLOAT", 4, 4, 15 },
	{ "f64", "GL_DOUBLE", 8, 2, 24 },
	{ "i8", "GL_BYTE", 1, 8, 4 },
	{ "u8", "GL_UNSIGNED_BYTE", 1, 16, 3 },
	{ "i16", "GL_SHORT", 2, 8, 6 },
	{ "u16", "GL_UNSIGNED_SHORT", 2, 8, 5 },
	{ "i32", "GL_INT", 4, 4, 11 },
	{ "u32", "GL_UNSIGNED_INT", 4, 4, 10 },
};

const struct number_type *number_type_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (strcmp(name, types[i].name) == 0 ||
		    (i > 0 && strcmp(name, types[i].gl_name) == 0))
			return &types[i];
	return NULL;
}

const char *number_type_name(const struct number_type *type)
{
	return type->name;
}

const struct number_type *number_type_for(const json_t *item, const json_t *details,
					  const json_t *buffer)
{
	const char *kind = api_text(buffer, "kind", "");
	const char *name = strcmp(kind, "indices") == 0    ? api_text(item, "arguments.type", "")
			   : strcmp(kind, "uniforms") == 0 ? "f32"
			   : strcmp(kind, "commands") == 0 || strcmp(kind, "counters") == 0 ? "u32"
											    : "";
	const json_t *attribute;
	size_t i;

	json_array_foreach(api_lookup(details, "layout"), i, attribute)
		if (json_equal(api_lookup(attribute, "attribute"), api_lookup(buffer, "use")))
			name = api_text(attribute, "type", "");
	return number_type_find(name) ? number_type_find(name) : types;
}

static double value_at(const unsigned char *data, const struct number_type *type)
{
	unsigned int spare = 64 - 8 * (unsigned int)type->size;
	union {
		uint64_t bits;
		float single;
		double real;
	} value = { 0 };

	memcpy(&value, data, type->size);
	if (type->name[0] == 'f')
		return type->size == sizeof(float) ? value.single : value.real;
	return type->name[0] == 'i' ? (double)((int64_t)(value.bits << spare) >> spare)
				    : (double)value.bits;
}

/* With the fewest digits that read back the same. */
static void print_number(double value, const struct number_type *type, int width)
{
	char text[32];

	for (int digits = type->name[0] == 'f' ? 6 : 10; digits <= 17; digits++) {
		snprintf(text, sizeof(text), "%.*g", digits, value);
		if (type->size == sizeof(float) ? strtof(text, NULL) == (float)value
						: strtod(text, NULL) == value)
			break;
	}
	printf("%*s", width, text);
}

void print_numbers(const struct bytes *bytes, const struct number_type *type, bool json)
{
	size_t count = bytes->size / type->size;

	if (json)
		printf("{\"schema\":1,\"size_bytes\":%zu,\"type\":\"%s\",\"values\":[", bytes->size,
		       type == types ? "u8" : type->name);
	for (size_t i = 0; i < count; i++) {
		double value = value_at(bytes->data + i * type->size, type);

		if (!json && i % type->in_row == 0)
			printf("%8zu ", i * type->size);
		fputs(!json ? " " : i > 0 ? "," : "", stdout);
		if (json && !isfinite(value))
			printf("\"%s\"", isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
		else if (!json && type == types)
			printf("%02x", bytes->data[i]);
		else
			print_number(value, type, json ? 0 : type->width);
		if (!json && (i + 1 == count || (i + 1) % type->in_row == 0))
			putchar('\n');
	}
	if (json)
		puts("]}");
}
