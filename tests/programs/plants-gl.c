#define GL_GLEXT_PROTOTYPES
#include <GL/gl.h>
#include <stdio.h>

#include "tests/programs/plants.h"
#include "tests/programs/program.h"

#define TEXTURE_SIZE 512
#define LARGE_DRAW_VERTICES 70002
#define SMALL_DRAW_VERTICES 3000

static const char vertex_source[] = "void main() { gl_Position = gl_Vertex; }";
static const char heavy_source[] = "uniform int rounds; void main() { vec4 c = gl_FragCoord;"
				   "for (int i = 0; i < rounds; i++) c = sin(c) + 0.1;"
				   "gl_FragColor = c; }";

static GLubyte pixels[TEXTURE_SIZE * TEXTURE_SIZE * 4];
static GLuint heavy_program;
static uint64_t heavy_draw_ns;

static void attach(GLuint program, GLenum type, const char *source)
{
	GLuint shader = glCreateShader(type);

	glShaderSource(shader, 1, &source, NULL);
	glCompileShader(shader);
	glAttachShader(program, shader);
	glDeleteShader(shader);
}

static GLuint build(const char *vertex, const char *fragment)
{
	GLuint program = glCreateProgram();
	GLint linked = 0;

	attach(program, GL_VERTEX_SHADER, vertex);
	attach(program, GL_FRAGMENT_SHADER, fragment);
	glLinkProgram(program);
	glGetProgramiv(program, GL_LINK_STATUS, &linked);
	REQUIRE(linked);
	return program;
}

/* No cache has seen it. */
static const char *novel_source(const char *input, const char *output)
{
	static char source[4096];
	int length = sprintf(source, "void main() { vec4 c = %s;", input);

	for (int i = 0; i < 20; i++)
		length += sprintf(source + length, "c = sin(c * %u.5) + c.yzwx;",
				  (unsigned int)(monotonic_ns() % 1000000));
	sprintf(source + length, "%s = c; }", output);
	return source;
}

/* The renderer's threads do the work later, when something waits for it. */
static void queue_draws(uint64_t count)
{
	glUseProgram(heavy_program);
	for (uint64_t i = 0; i < count; i++)
		glRecti(-1, -1, 1, 1);
	glUseProgram(0);
}

static void queue_work(uint64_t ns)
{
	queue_draws(ns / heavy_draw_ns + 1);
}

void plants_prepare_gl(void)
{
	static const GLfloat origin[2 * LARGE_DRAW_VERTICES];
	GLuint names[2];

	glGenBuffers(2, names);
	glBindBuffer(GL_COPY_WRITE_BUFFER, names[0]);
	glBufferData(GL_COPY_WRITE_BUFFER, sizeof(pixels), NULL, GL_STREAM_DRAW);
	glBindBuffer(GL_ARRAY_BUFFER, names[1]);
	glBufferData(GL_ARRAY_BUFFER, sizeof(origin), origin, GL_STATIC_DRAW);
	glVertexPointer(2, GL_FLOAT, 0, NULL);
	glEnableClientState(GL_VERTEX_ARRAY);
	glBlendFunc(GL_ONE, GL_ONE);
	glEnable(GL_BLEND);
	heavy_program = build(vertex_source, heavy_source);
	glUseProgram(heavy_program);
	glUniform1i(glGetUniformLocation(heavy_program, "rounds"), 30);

	/* A first use compiles, which must not be mistaken for what is planted. */
	plant_texture(0);
	plant_mipmaps(0);
	plant_large_draw(0);
	plant_small_draws(0);
	heavy_draw_ns = UINT64_MAX;
	for (int round = 0; round < 6; round++) {
		uint64_t start_ns = monotonic_ns(), ns;

		queue_draws(4);
		glFinish();
		ns = (monotonic_ns() - start_ns) / 4;
		heavy_draw_ns = ns < heavy_draw_ns ? ns : heavy_draw_ns;
	}
	plant_read_pixels(0);
}

void plant_compile(uint64_t ns)
{
	REPEAT_FOR(ns)
		glDeleteProgram(build(vertex_source, novel_source("gl_FragCoord", "gl_FragColor")));
}

void plant_texture(uint64_t ns)
{
	REPEAT_FOR(ns)
		glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, TEXTURE_SIZE, TEXTURE_SIZE, 0, GL_RGB,
			     GL_UNSIGNED_BYTE, pixels);
}

void plant_buffer(uint64_t ns)
{
	REPEAT_FOR(ns)
		glBufferSubData(GL_COPY_WRITE_BUFFER, 0, sizeof(pixels), pixels);
}

void plant_finish(uint64_t ns)
{
	queue_work(ns);
	glFinish();
}

void plant_read_pixels(uint64_t ns)
{
	queue_work(ns);
	glReadPixels(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
}

void plant_swap(uint64_t ns)
{
	queue_work(ns);
}

void plant_mipmaps(uint64_t ns)
{
	REPEAT_FOR(ns)
		glGenerateMipmap(GL_TEXTURE_2D);
}

void plant_large_draw(uint64_t ns)
{
	REPEAT_FOR(ns)
		glDrawArrays(GL_TRIANGLES, 0, LARGE_DRAW_VERTICES);
}

void plant_small_draws(uint64_t ns)
{
	REPEAT_FOR(ns)
		glDrawArrays(GL_TRIANGLES, 0, SMALL_DRAW_VERTICES);
}

/* A software renderer compiles a vertex shader at its first draw, which outweighs the link. */
void plant_first_draw(uint64_t ns)
{
	REPEAT_FOR(ns) {
		GLuint program = build(novel_source("gl_Vertex", "gl_Position"), heavy_source);

		glUseProgram(program);
		glDrawArrays(GL_TRIANGLES, 0, 3);
		glUseProgram(0);
	}
}
