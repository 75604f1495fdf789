#include "client/shader/modernize.h"

#include <string.h>

#include "client/notes.h"
#include "client/shader/built-ins.h"
#include "client/shader/struct-samplers.h"
#include "common/text.h"

#define SHAPE "@([123]D|Cube)?(Rect|Array)"
#define MANNER "?(Proj)?(Lod|Grad)?(Offset)"
#define OLD_LOOKUP "@(texture|shadow|texelFetch|textureSize)" SHAPE MANNER "?(ARB|EXT|NV|OES)"
#define NEW_LOOKUP "@(texture|texelFetch|textureSize)" MANNER

/* Older versions leave these free for names. As keywords they stand before a word. */
static const char younger_keywords[] =
	"active buffer coherent common filter flat noperspective partition patch precise readonly "
	"resource restrict sample sampler samplerShadow shared smooth subpassInput subroutine superp "
	"writeonly";

static bool is_lookup(const struct token *token, const char *pattern)
{
	return (text_after(token->text, "tex") || text_after(token->text, "shadow")) &&
	       text_matches(token->text, pattern);
}

/* Such as texture2DProjLodEXT(), which is textureProjLod() now. */
static void rename_lookup(struct tokens *tokens, struct token *token)
{
	static const char *const manners[] = { "Proj", "Lod", "Grad", "Offset" };
	char name[64] = "texture";

	if (text_after(token->text, "texelFetch") || text_after(token->text, "textureSize"))
		text_copy(name, sizeof(name), token->text[3] == 'e' ? "texelFetch" : "textureSize");
	for (size_t i = 0; i < ARRAY_SIZE(manners); i++)
		if (strstr(token->text, manners[i]))
			text_append(name, sizeof(name), "", manners[i]);
	token_edit(tokens, token, "%s", name);
	/* The desktop's gave a vector. */
	if (text_after(token->text, "shadow") && !strstr(token->text, "EXT") && token[1].match) {
		token_edit(tokens, token, "vec4(%s", name);
		token_edit(tokens, token[1].match, "))");
	}
}

/* Returns its closing parenthesis. */
static struct token *rewrite_layout(struct tokens *tokens, struct token *open)
{
	for (struct token *token = open + 1; token < open->match; token++) {
		if (token_is(token, "shared packed"))
			token_edit(tokens, token, "std140");
		else if (token_is(token, "pixel_center_integer"))
			token_edit(tokens, token, "origin_upper_left");
	}
	return open->match;
}

/* A shader for several versions may define one kind of lookup by the other. */
static json_t *find_own_lookups(const struct tokens *tokens, bool has_old_ones)
{
	json_t *names = json_object();

	FOR_EACH_TOKEN(token, tokens)
		if (token_is_global(token) && token[-1].is_word && token_is(token + 1, "(") &&
		    is_lookup(token, has_old_ones ? NEW_LOOKUP : OLD_LOOKUP))
			json_object_set_new(names, token->text, json_true());
	return names;
}

static bool is_users_name(const struct token *token, const json_t *own_lookups)
{
	if (token[1].is_word)
		return false;
	if (is_lookup(token, NEW_LOOKUP) || is_lookup(token, OLD_LOOKUP))
		return !token_is(token + 1, "(") || json_object_get(own_lookups, token->text);
	/* As in layout(std430) buffer; */
	if (token_is_global(token) && token_is(token - 1, ")"))
		return false;
	return token_is(token, younger_keywords) &&
	       !(token_is(token, "subroutine") && !token[-1].is_word && token_is_global(token));
}

static void rewrite_words(struct tokens *tokens, enum shader_stage stage, unsigned int version)
{
	json_auto_t *own_lookups = find_own_lookups(tokens, version < 130);

	FOR_EACH_TOKEN(token, tokens) {
		if (!token->is_word)
			continue;
		if (token_is(token, "layout") && token_is(token + 1, "(") && token[1].match)
			token = rewrite_layout(tokens, token + 1);
		else if (token_is(token, "attribute") && stage == STAGE_VERTEX)
			token_edit(tokens, token, "in");
		else if (token_is(token, "varying"))
			token_edit(tokens, token, "%s",
				   token_is(token + 1, "in out") ? ""
				   : stage == STAGE_FRAGMENT     ? "in"
								 : "out");
		else if (token_is(token, "samplerExternalOES"))
			token_edit(tokens, token, "sampler2D");
		else if (token_is(token, "gl_FragDepthEXT"))
			token_edit(tokens, token, "gl_FragDepth");
		else if (token_is(token, "gl_InstanceIDARB gl_InstanceIDEXT"))
			token_edit(tokens, token, "gl_InstanceID");
		else if (is_users_name(token, own_lookups))
			token_edit(tokens, token, OWN_PREFIX "%s", token->text);
		else if (is_lookup(token, OLD_LOOKUP) && token_is(token + 1, "("))
			rename_lookup(tokens, token);
	}
}

char *modernize(struct tokens *tokens, enum shader_stage stage, uint32_t first_line, json_t *notes)
{
	_cleanup_free_ char *body = NULL, *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;
	fputs("#version 460\n", out);
	rewrite_words(tokens, stage, tokens_dialect(tokens, false).version);
	built_ins_replace(tokens, stage, out);
	if (struct_samplers_replace(tokens, out))
		notes_add(notes, "Vulkan has no samplers in structs, so each is found by an index "
				 "here, which adds a few scalar instructions");
	FOR_EACH_DIRECTIVE(directive, tokens)
		if (!directive_rest(directive, "extension"))
			token_edit(tokens, directive, "%s", "");
	body = tokens_write(tokens);
	fprintf(out, "#line %u\n%s", first_line, body ? body : "");
	return fclose(out) == 0 && body ? take_ptr(text) : NULL;
}
