#include "gl-tools/simple-fragment.h"

#include <string.h>

#include "gl-tools/call.h"
#include "gl-tools/context.h"
#include "gl-tools/uniforms.h"

#define UNIFORMS_MAX 4096
#define BLOCKS_MAX 96
#define SOURCE_SIZE 256
#define COLOUR "vec4(1.0, 0.0, 1.0, 1.0)"

struct variant {
	GLuint name;
	enum obstacle obstacle;
	GLint units; /* for textures */
	struct copied_uniform {
		GLint from, to;
		struct uniform_type type;
		void *writer;
		union uniform_value last;
		bool is_set;
	} * uniforms;
	size_t uniform_count, uniform_capacity;
	struct copied_block {
		GLuint from, to;
		GLint binding;
		bool is_storage;
	} blocks[BLOCKS_MAX];
	size_t block_count;
};

void variant_free(struct variant *variant, const struct gl_context *context)
{
	if (!variant)
		return;
	if (context && variant->name)
		context->gl.DeleteProgram(variant->name);
	free(variant->uniforms);
	free(variant);
}

/* The number in its #version line, which only blanks and comments may come before; or 0. */
static unsigned long version_of(const char *text)
{
	for (const char *end = text; end; text = end ? end + (*end == '*' ? 2 : 1) : "") {
		text += strspn(text, " \t\r\n\v\f\xEF\xBB\xBF");
		if (strncmp(text, "//", 2) == 0)
			end = strchr(text, '\n');
		else if (strncmp(text, "/*", 2) == 0)
			end = strstr(text + 2, "*/");
		else
			break;
	}
	if (*text != '#')
		return 0;
	text += 1 + strspn(text + 1, " \t");
	return strncmp(text, "version", 7) == 0 ? strtoul(text + 7, NULL, 10) : 0;
}

/* ES wants all shaders of a program in one version, also where desktop GL takes them. */
static void write_source(const struct gl_context *context, unsigned long version,
			 char ret[static SOURCE_SIZE])
{
	bool is_es;

	if (!version)
		version = context->driver.is_es ? 100 : 110;
	is_es = version == 100 || (version >= 300 && version <= 320);
	snprintf(ret, SOURCE_SIZE, "#version %lu%s\n%s%s", version,
		 is_es && version > 100 ? " es" : "", is_es ? "precision mediump float;\n" : "",
		 version >= 130 ? "out vec4 gpad_colour;\nvoid main() { gpad_colour = " COLOUR
				  "; }\n"
				: "void main() { gl_FragColor = " COLOUR "; }\n");
}

static void attach(const struct gl *gl, GLuint program, GLenum stage, const char *source)
{
	GLuint shader = gl->CreateShader(stage);

	gl->ShaderSource(shader, 1, &source, NULL);
	gl->CompileShader(shader);
	gl->AttachShader(program, shader);
	gl->DeleteShader(shader);
}

static void copy_attribute_places(const struct gl_context *context, GLuint from, GLuint to)
{
	GLint count = program_integer(context, from, GL_ACTIVE_ATTRIBUTES);

	for (GLint i = 0; i < count; i++) {
		char name[UNIFORM_NAME_SIZE] = "";
		GLint place;

		context->gl.GetActiveAttrib(from, (GLuint)i, sizeof(name), NULL, &(GLint){ 0 },
					    &(GLenum){ 0 }, name);
		name[strcspn(name, "[")] = '\0';
		place = strncmp(name, "gl_", 3) == 0 ? -1
						     : context->gl.GetAttribLocation(from, name);
		if (place >= 0)
			context->gl.BindAttribLocation(to, (GLuint)place, name);
	}
}

struct pairing {
	const struct gl_context *context;
	GLuint original;
	struct variant *variant;
};

static bool pair_uniform(void *userdata, const char *name, GLenum type, GLint location)
{
	const struct pairing *pairing = userdata;
	const struct gl_context *context = pairing->context;
	struct variant *variant = pairing->variant;
	struct copied_uniform uniform = {
		.from = context->gl.GetUniformLocation(pairing->original, name),
		.to = location,
		.type = uniform_type(type),
	};

	/* In ES an image's unit is set in the source alone. */
	if (uniform.from < 0 || (context->driver.is_es && type >= GL_IMAGE_1D &&
				 type <= GL_UNSIGNED_INT_IMAGE_2D_MULTISAMPLE_ARRAY))
		return true;
	uniform.writer = uniform_find_writer(context, uniform.type);
	if (!uniform.writer || variant->uniform_count == UNIFORMS_MAX ||
	    ARRAY_GROW(variant->uniforms, variant->uniform_capacity, variant->uniform_count + 1) <
		    0)
		return false;
	variant->uniforms[variant->uniform_count++] = uniform;
	return true;
}

/* ES has no way to change a storage block's binding, so there is none to copy. */
static bool pair_blocks(const struct pairing *pairing, bool is_storage)
{
	const struct gl_context *context = pairing->context;
	const GLenum storage = GL_SHADER_STORAGE_BLOCK;
	struct variant *variant = pairing->variant;
	const struct gl *gl = &context->gl;
	GLint count = 0;

	if (is_storage && context_is(context, 43, 0))
		gl->GetProgramInterfaceiv(variant->name, storage, GL_ACTIVE_RESOURCES, &count);
	else if (!is_storage && context_is(context, 31, 30))
		count = program_integer(context, variant->name, GL_ACTIVE_UNIFORM_BLOCKS);
	for (GLuint to = 0, from; to < (GLuint)count; to++) {
		char name[UNIFORM_NAME_SIZE] = "";

		if (is_storage)
			gl->GetProgramResourceName(variant->name, storage, to, sizeof(name), NULL,
						   name);
		else
			gl->GetActiveUniformBlockName(variant->name, to, sizeof(name), NULL, name);
		from = is_storage ? gl->GetProgramResourceIndex(pairing->original, storage, name)
				  : gl->GetUniformBlockIndex(pairing->original, name);
		if (variant->block_count == BLOCKS_MAX)
			return false;
		if (from != GL_INVALID_INDEX)
			variant->blocks[variant->block_count++] =
				(struct copied_block){ from, to, -1, is_storage };
	}
	return true;
}

static enum obstacle build(const struct gl_context *context, GLuint original,
			   struct variant *variant)
{
	_cleanup_free_ struct shader_sources *sources = shim->copy_sources(original);
	struct pairing pairing = { context, original, variant };
	const struct gl *gl = &context->gl;
	unsigned long version = 0;
	char fragment[SOURCE_SIZE];

	if (!sources)
		return OBSTACLE_NO_SOURCE;
	variant->name = gl->CreateProgram();
	for (size_t i = 0; i < sources->count; i++) {
		const char *text = sources->text + sources->shaders[i].offset;

		if (strstr(text, "blend_support_"))
			return OBSTACLE_SHADER_FEATURE;
		version = MAX(version, version_of(text));
		if (sources->shaders[i].stage != GL_FRAGMENT_SHADER)
			attach(gl, variant->name, sources->shaders[i].stage, text);
	}
	write_source(context, version, fragment);
	attach(gl, variant->name, GL_FRAGMENT_SHADER, fragment);
	copy_attribute_places(context, original, variant->name);
	gl->LinkProgram(variant->name);
	if (!program_integer(context, variant->name, GL_LINK_STATUS))
		return OBSTACLE_NO_LINK;
	variant->units = context_integer(context, GL_MAX_COMBINED_TEXTURE_IMAGE_UNITS);
	return uniforms_visit(context, variant->name, pair_uniform, &pairing) &&
			       pair_blocks(&pairing, false) && pair_blocks(&pairing, true)
		       ? OBSTACLE_NONE
		       : OBSTACLE_SHADER_FEATURE;
}

static void copy_uniforms(const struct gl_context *context, GLuint original,
			  struct variant *variant)
{
	for (size_t i = 0; i < variant->uniform_count; i++) {
		struct copied_uniform *uniform = &variant->uniforms[i];
		struct uniform_type type = uniform->type;
		size_t size = value_size(type.base) * type.columns * type.rows;
		union uniform_value value = { .integers = { 0 } };

		uniform_read(context, original, uniform->from, type, &value);
		/* A bindless texture's handle is no unit. */
		if ((uniform->is_set &&
		     memcmp(value.integers, uniform->last.integers, size) == 0) ||
		    (type.is_unit &&
		     (value.integers[0] < 0 || value.integers[0] >= variant->units)))
			continue;
		uniform_write(uniform->writer, uniform->to, type, &value);
		uniform->last = value;
		uniform->is_set = true;
	}
}

static void copy_bindings(const struct gl *gl, GLuint original, struct variant *variant)
{
	for (size_t i = 0; i < variant->block_count; i++) {
		struct copied_block *block = &variant->blocks[i];
		GLint binding = 0;

		if (block->is_storage)
			gl->GetProgramResourceiv(original, GL_SHADER_STORAGE_BLOCK, block->from, 1,
						 &(GLenum){ GL_BUFFER_BINDING }, 1, NULL, &binding);
		else
			gl->GetActiveUniformBlockiv(original, block->from, GL_UNIFORM_BLOCK_BINDING,
						    &binding);
		if (binding != block->binding)
			(block->is_storage ? gl->ShaderStorageBlockBinding
					   : gl->UniformBlockBinding)(variant->name, block->to,
								      (GLuint)binding);
		block->binding = binding;
	}
}

static enum obstacle replace_program(struct gl_context *context, GLuint name)
{
	struct program *program = programs_get(context, name);

	if (!program || program->obstacle)
		return program ? program->obstacle : OBSTACLE_NO_LINK;
	if (!program->variant) {
		program->variant = calloc(1, sizeof(*program->variant));
		if (!program->variant)
			return OBSTACLE_NO_LINK;
		program->variant->obstacle = build(context, name, program->variant);
	}
	if (program->variant->obstacle)
		return program->variant->obstacle;
	context->gl.UseProgram(program->variant->name);
	copy_uniforms(context, name, program->variant);
	copy_bindings(&context->gl, name, program->variant);
	return OBSTACLE_NONE;
}

/* A program of the fragment shader alone, or 0. */
static GLuint alone(struct gl_context *context, bool is_separable)
{
	GLuint *name = &context->simple_fragment.alone[is_separable];
	const struct gl *gl = &context->gl;
	char source[SOURCE_SIZE];

	if (!*name) {
		write_source(context, context->has_fixed_function ? 110 : 140, source);
		*name = is_separable ? gl->CreateShaderProgramv(GL_FRAGMENT_SHADER, 1,
								&(const char *){ source })
				     : gl->CreateProgram();
		if (!is_separable) {
			attach(gl, *name, GL_FRAGMENT_SHADER, source);
			gl->LinkProgram(*name);
		}
	}
	return *name && program_integer(context, *name, GL_LINK_STATUS) ? *name : 0;
}

/* A program must be active for all of its stages or none, and in ES the stages must match. */
static enum obstacle replace_stage(struct gl_context *context, GLuint pipeline, GLuint *ret_own)
{
	GLuint own = *ret_own = pipeline_stage(context, pipeline, GL_FRAGMENT_SHADER);
	const struct program *program = own ? programs_get(context, own) : NULL;

	if (context->driver.is_es || !program ||
	    own == pipeline_stage(context, pipeline, GL_VERTEX_SHADER) ||
	    (context_is(context, 32, 0) &&
	     own == pipeline_stage(context, pipeline, GL_GEOMETRY_SHADER)) ||
	    (context_is(context, 40, 0) &&
	     own == pipeline_stage(context, pipeline, GL_TESS_EVALUATION_SHADER)))
		return OBSTACLE_PIPELINE;
	if (program->obstacle || !alone(context, true))
		return program->obstacle ? program->obstacle : OBSTACLE_NO_LINK;
	context->gl.UseProgramStages(pipeline, GL_FRAGMENT_SHADER_BIT, alone(context, true));
	return OBSTACLE_NONE;
}

static enum obstacle replace_fixed_function(struct gl_context *context)
{
	if (!context->has_fixed_function || !alone(context, false))
		return OBSTACLE_NO_LINK;
	context->gl.UseProgram(alone(context, false));
	return OBSTACLE_NONE;
}

enum obstacle simple_fragment_apply(struct gl_context *context)
{
	struct simple_fragment *self = &context->simple_fragment;
	enum obstacle obstacle;

	if (!context->has_shaders)
		return OBSTACLE_TOO_OLD;
	self->own_program = program_in_use(context, &self->own_pipeline);
	if (self->own_program)
		obstacle = replace_program(context, self->own_program);
	else if (self->own_pipeline)
		obstacle = replace_stage(context, self->own_pipeline, &self->own_program);
	else
		obstacle = replace_fixed_function(context);
	self->is_in_place = !obstacle;
	return obstacle;
}

void simple_fragment_lift(struct gl_context *context)
{
	struct simple_fragment *self = &context->simple_fragment;

	if (self->own_pipeline)
		context->gl.UseProgramStages(self->own_pipeline, GL_FRAGMENT_SHADER_BIT,
					     self->own_program);
	else
		context->gl.UseProgram(self->own_program);
	self->is_in_place = false;
}

void simple_fragment_release(struct gl_context *context)
{
	GLuint *names = context->simple_fragment.alone;

	for (size_t i = 0; i < ARRAY_SIZE(context->simple_fragment.alone); i++) {
		if (names[i])
			context->gl.DeleteProgram(names[i]);
		names[i] = 0;
	}
}
