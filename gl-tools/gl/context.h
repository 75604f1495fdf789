/* Gives the tools the GL functions and features of each context, and space for their own data. */
#pragma once

#include "gl-tools/base/services.h"

/* clang-format off */
#define GL_FUNCTIONS(X) \
	X(ActiveTexture) X(AlphaFunc) X(AttachShader) X(BeginConditionalRender) X(BeginQuery) \
	X(BeginTransformFeedback) X(BindAttribLocation) X(BindBuffer) X(BindBufferBase) \
	X(BindBufferRange) X(BindFragDataLocationIndexed) X(BindFramebuffer) X(BindRenderbuffer) \
	X(BindSampler) X(BindTexture) X(BindTransformFeedback) X(BlendColor) X(BlendEquation) \
	X(BlendEquationSeparate) X(BlendEquationSeparatei) X(BlendEquationi) X(BlendFuncSeparate) \
	X(BlendFuncSeparatei) X(BlitFramebuffer) X(BufferData) X(CheckFramebufferStatus) \
	X(ClearBufferfv) X(ClientActiveTexture) X(ColorMask) X(ColorMaski) X(CompileShader) \
	X(CopyBufferSubData) X(CreateProgram) X(CreateShader) X(CreateShaderProgramv) X(CullFace) \
	X(DeleteBuffers) X(DeleteFramebuffers) X(DeleteProgram) X(DeleteQueries) \
	X(DeleteRenderbuffers) X(DeleteSamplers) X(DeleteShader) X(DeleteTextures) \
	X(DeleteTransformFeedbacks) X(DepthFunc) X(DepthMask) X(Disable) X(Disablei) \
	X(DispatchCompute) X(Enable) X(Enablei) X(EndConditionalRender) X(EndQuery) \
	X(EndTransformFeedback) X(Finish) X(FramebufferRenderbuffer) X(FramebufferTexture2D) \
	X(FramebufferTextureLayer) X(FrontFace) X(GenBuffers) X(GenFramebuffers) X(GenQueries) \
	X(GenRenderbuffers) X(GenSamplers) X(GenTextures) X(GenTransformFeedbacks) \
	X(GetActiveAttrib) X(GetActiveUniform) X(GetActiveUniformBlockName) \
	X(GetActiveUniformBlockiv) X(GetActiveUniformsiv) X(GetAttribLocation) \
	X(GetBufferParameteriv) X(GetBufferSubData) X(GetError) X(GetFloatv) \
	X(GetFramebufferAttachmentParameteriv) X(GetInteger64i_v) X(GetIntegeri_v) X(GetIntegerv) \
	X(GetPointerv) X(GetProgramInfoLog) X(GetProgramInterfaceiv) X(GetProgramPipelineiv) \
	X(GetProgramResourceIndex) X(GetProgramResourceName) X(GetProgramResourceiv) \
	X(GetProgramStageiv) X(GetProgramiv) X(GetQueryiv) X(GetRenderbufferParameteriv) \
	X(GetSamplerParameterfv) X(GetShaderInfoLog) X(GetShaderiv) X(GetString) X(GetTexImage) \
	X(GetTexLevelParameteriv) X(GetTexParameterfv) X(GetTextureLevelParameteriv) \
	X(GetUniformBlockIndex) X(GetUniformLocation) X(GetUniformdv) X(GetUniformfv) \
	X(GetUniformiv) X(GetUniformuiv) X(GetVertexAttribPointerv) X(GetVertexAttribfv) \
	X(GetVertexAttribiv) X(IsBuffer) X(IsEnabled) X(IsEnabledi) X(IsFramebuffer) \
	X(IsRenderbuffer) X(IsTexture) \
	X(LineWidth) X(LinkProgram) X(MapBufferRange) X(MemoryBarrier) X(PixelStorei) X(PointSize) \
	X(PolygonMode) X(PolygonOffset) X(ProgramParameteri) X(ReadBuffer) X(ReadPixels) \
	X(RenderbufferStorage) X(SamplerParameterf) X(Scissor) X(ScissorIndexed) X(ShaderSource) \
	X(ShaderStorageBlockBinding) X(StencilFuncSeparate) X(StencilMaskSeparate) \
	X(StencilOpSeparate) X(TexImage1D) X(TexImage2D) X(TexImage3D) X(TexParameterf) \
	X(TexParameteri) X(TransformFeedbackVaryings) X(Uniform1i) X(UniformBlockBinding) \
	X(UnmapBuffer) X(UseProgram) X(UseProgramStages) X(Viewport) X(ViewportIndexedf)

/* For the macros that write the rows of tables. */
#define ROW(...) { __VA_ARGS__ }
/* clang-format on */

/* No pointer is NULL, but only the functions that the context has may be called. */
struct gl {
#define DECLARE(name) __typeof__(gl##name) *name; /* NOLINT(bugprone-macro-parentheses) */
	GL_FUNCTIONS(DECLARE)
#undef DECLARE
};

/* The part of a context that other threads read. It is never freed. */
struct context_status {
	_Atomic uint32_t serial;
	_Atomic uint32_t applied; /* bits of the overrides that are applied, or about to be */
	_Atomic GLenum held_error;
};

/* Only the thread on which the context is current may use it. */
struct gl_context {
	struct gl gl;
	struct driver driver;
	struct query_api queries;
	struct context_status *status;
	bool has_fixed_function, has_shaders, has_polygon_mode, has_pipelines, has_viewports;
	bool has_framebuffers, has_debug_output, has_direct_access, has_anisotropy, is_software;
	GLint draw_buffers; /* how many have their own blend state, or 0 */

	bool in_feedback, in_condition; /* transform feedback, conditional rendering */
	const GLuint *replaced_program; /* the program's own, while ours is in use */
};

/* Space that a module has in every context, through the `context_data` of a struct tool. */
struct context_data {
	size_t size;
	void (*forget)(void *data); /* frees its memory; may be NULL */
	size_t offset;
	struct context_data *next;
};

/* Must be called before the first context_get(). */
void context_reserve(struct context_data *data);

/* The data starts zeroed. */
static inline void *context_data(const struct gl_context *context, const struct context_data *data)
{
	return (char *)context + data->offset;
}

/* Returns the current context, or NULL if it is unreachable. Not between glBegin and glEnd. */
struct gl_context *context_get(void);

/* The same without any GL call. Returns NULL unless context_get() has returned it before. */
struct gl_context *context_known(void);

/* Combines the status of all contexts that still exist. */
struct contexts_summary {
	uint32_t applied;
	bool holds_error;
} contexts_summary(void);

/* The area of the viewport, or 0 if `context` is NULL. */
uint32_t viewport_pixels(const struct gl_context *context);

/* Whether the program has an occlusion query running. */
bool counts_samples(const struct gl_context *context);

/* Waits for the query to finish. */
GLuint64 query_result(const struct gl_context *context, GLuint name);

/* Whether it has at least this version of GL or of ES, as in 43 for 4.3. No version is 0. */
static inline bool context_is(const struct gl_context *context, unsigned int gl, unsigned int es)
{
	unsigned int wanted = context->driver.is_es ? es : gl;

	return wanted && context->driver.level >= wanted;
}

/* Calls a glGet*iv() function, whose last argument is left out, and gives the integer. */
#define GET_INTEGER(context, function, ...) \
	({ \
		GLint value_ = 0; \
		(context)->gl.function(__VA_ARGS__, &value_); \
		value_; \
	})

static inline GLint context_integer(const struct gl_context *context, GLenum name)
{
	return GET_INTEGER(context, GetIntegerv, name);
}

/* A core context has no vertex array to query until the program has bound one. */
static inline bool context_has_vertex_array(const struct gl_context *context)
{
	return context->has_fixed_function || context->driver.is_es ||
	       context_integer(context, GL_VERTEX_ARRAY_BINDING);
}

static inline GLint context_texture_units(const struct gl_context *context)
{
	return context_integer(context, context->has_shaders ? GL_MAX_COMBINED_TEXTURE_IMAGE_UNITS
							     : GL_MAX_TEXTURE_UNITS);
}

/* Returns the object that is bound to a binding point. */
static inline GLuint context_bound(const struct gl_context *context, GLenum binding)
{
	return (GLuint)context_integer(context, binding);
}

static inline GLint context_indexed(const struct gl_context *context, GLenum name, GLint index)
{
	return GET_INTEGER(context, GetIntegeri_v, name, (GLuint)index);
}

static inline GLint attribute_integer(const struct gl_context *context, GLint index, GLenum name)
{
	return GET_INTEGER(context, GetVertexAttribiv, (GLuint)index, name);
}

static inline GLint program_integer(const struct gl_context *context, GLuint program, GLenum name)
{
	return GET_INTEGER(context, GetProgramiv, program, name);
}

static inline bool query_is_active(const struct gl_context *context, GLenum target)
{
	return GET_INTEGER(context, GetQueryiv, target, GL_CURRENT_QUERY);
}
