/* The tools' own way to each of the program's contexts, and what they keep there. */
#pragma once

#include "gl-tools/main.h"
#include "gl-tools/programs.h"
#include "gl-tools/raster.h"
#include "gl-tools/redundant.h"
#include "gl-tools/simple-fragment.h"
#include "gl-tools/textures.h"

/* clang-format off */
#define GL_FUNCTIONS(X) \
	X(ActiveTexture) X(AttachShader) X(BeginConditionalRender) X(BeginQuery) \
	X(BindAttribLocation) X(BindBuffer) X(BindTexture) X(CompileShader) X(CreateProgram) \
	X(CreateShader) X(CreateShaderProgramv) X(DeleteProgram) X(DeleteQueries) X(DeleteShader) \
	X(DeleteTextures) X(Disable) X(Disablei) X(Enable) X(Enablei) X(EndConditionalRender) \
	X(EndQuery) X(GenQueries) X(GenTextures) X(GetActiveAttrib) X(GetActiveUniform) \
	X(GetActiveUniformBlockName) X(GetActiveUniformBlockiv) X(GetAttribLocation) X(GetError) \
	X(GetFloatv) X(GetIntegerv) X(GetProgramInterfaceiv) X(GetProgramPipelineiv) \
	X(GetProgramResourceIndex) X(GetProgramResourceName) X(GetProgramResourceiv) \
	X(GetProgramStageiv) X(GetProgramiv) X(GetQueryiv) X(GetUniformBlockIndex) \
	X(GetUniformLocation) X(GetUniformdv) X(GetUniformfv) X(GetUniformiv) X(GetUniformuiv) \
	X(GetVertexAttribiv) X(IsEnabled) X(IsEnabledi) X(IsTexture) X(LinkProgram) X(PixelStorei) \
	X(PolygonMode) X(Scissor) X(ScissorIndexed) X(ShaderSource) X(ShaderStorageBlockBinding) \
	X(TexImage1D) X(TexImage2D) X(TexImage3D) X(TexParameteri) X(UniformBlockBinding) \
	X(UseProgram) X(UseProgramStages)
/* clang-format on */

/* None is NULL, but only those that the context has may be called. */
struct gl {
#define DECLARE(name) __typeof__(gl##name) *name; /* NOLINT(bugprone-macro-parentheses) */
	GL_FUNCTIONS(DECLARE)
#undef DECLARE
};

/* What other threads look at. It outlives the rest. */
struct context_status {
	_Atomic uint32_t serial;
	_Atomic uint32_t applied; /* bits of the overrides that are in place, or about to be */
	_Atomic GLenum held_error;
};

/* It belongs to the thread on which the context is current. */
struct gl_context {
	struct gl gl;
	struct driver driver;
	struct context_status *status;
	bool has_fixed_function, has_shaders, has_polygon_mode, has_pipelines, has_viewports;
	GLint draw_buffers; /* that can each have their own blending, or 0 */

	uint32_t engagement; /* the one that the next three are about */
	bool in_feedback, in_condition;
	struct programs programs;
	struct raster raster;
	struct simple_fragment simple_fragment;
	struct small_textures textures;
	struct settings settings;
};

/* The current one, or NULL if it cannot be reached. Not between glBegin and glEnd. */
struct gl_context *context_get(void);

/* The same without a GL call, if context_get() has given it before. */
struct gl_context *context_known(void);

/* Over all that still live. */
struct contexts_summary {
	uint32_t applied;
	bool holds_error;
} contexts_summary(void);

/* Whether it is at least this version of GL, or that of ES. 0 is none. */
static inline bool context_is(const struct gl_context *context, unsigned int gl, unsigned int es)
{
	unsigned int wanted = context->driver.is_es ? es : gl;

	return wanted && context->driver.level >= wanted;
}

static inline GLint context_integer(const struct gl_context *context, GLenum name)
{
	GLint value = 0;

	context->gl.GetIntegerv(name, &value);
	return value;
}

static inline GLint program_integer(const struct gl_context *context, GLuint program, GLenum name)
{
	GLint value = 0;

	context->gl.GetProgramiv(program, name, &value);
	return value;
}
