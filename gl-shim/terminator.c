/* Offers the frame terminator where a program cannot have a window, or where the user asks. */
#include "gl-shim/terminator.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gl-shim/calls/counters.h"
#include "gl-shim/context/contexts.h"
#include "shim-core/sandbox.h"

#define EXTENSION "GL_GREMEDY_frame_terminator"
#define OFFER_VARIABLE "GPAD_FRAME_TERMINATOR"

/* Defined here, so that the EGL headers are not needed. */
#define EGL_WINDOW_BIT 0x0004
#define EGL_SURFACE_TYPE 0x3033
#define EGL_NONE 0x3038
#define EGL_RENDERABLE_TYPE 0x3040

static struct offer {
	uint32_t serial; /* of the context that this is about */
	bool is_made, has_indices;
	GLint index; /* the driver's number of extensions; 0 until the program has asked for it */
	char *list;
} offers[CONTEXTS_MAX];

static char setting; /* '1' for always, '0' for never */
static _Atomic bool was_offered;

/* Read at load time, because the program may clear its environment. */
__attribute__((constructor)) static void read_setting(void)
{
	const char *text = secure_getenv(OFFER_VARIABLE);

	if (text)
		setting = text[0];
}

/* As on EGL's surfaceless and device platforms. */
static bool display_has_no_windows(const struct driver *driver)
{
	static const int wanted[] = { EGL_SURFACE_TYPE, EGL_WINDOW_BIT, EGL_RENDERABLE_TYPE, 0,
				      EGL_NONE };
	unsigned int (*choose)(void *, const int *, void **, int, int *) =
		driver->get_proc("eglChooseConfig");
	int count = 0;

	return choose && choose(current_context->display, wanted, NULL, 0, &count) && count == 0;
}

static void decide(struct offer *offer)
{
	const struct driver *driver;
	struct thread_counts *own_counts;
	SYSTEM_CALLS_OR_RETURN();

	own_counts = counts_mute();
	driver = context_driver();
	free(offer->list);
	*offer = (struct offer){
		.serial = current_context->serial,
		.is_made = driver && (setting == '1' || display_has_no_windows(driver)),
		.has_indices = driver && driver->level >= 30,
	};
	counts_use(own_counts);
	if (offer->is_made)
		was_offered = true;
}

/* NULL if the current context keeps the driver's list. */
static struct offer *current_offer(void)
{
	KEEP_ERRNO_IN_SCOPE;
	struct offer *offer = &offers[context_current() - contexts];

	if (!current_context || setting == '0' || shim_thread.in_begin || counts_are_muted() ||
	    (setting != '1' && current_context->system != SYSTEM_EGL))
		return NULL;
	if (offer->serial != current_context->serial)
		decide(offer);
	return offer->serial == current_context->serial && offer->is_made ? offer : NULL;
}

/* Some programs look for a name with a blank after it, and Mesa ends its list with one. */
static void copy_list(struct offer *offer, const char *list)
{
	KEEP_ERRNO_IN_SCOPE;
	SYSTEM_CALLS_OR_RETURN();
	const char *gap = *list && list[strlen(list) - 1] != ' ' ? " " : "";

	if (asprintf(&offer->list, "%s%s" EXTENSION " ", list, gap) < 0)
		offer->list = NULL;
}

const GLubyte *terminator_add_to_list(__typeof__(glGetString) *real)
{
	const GLubyte *list = real(GL_EXTENSIONS);
	struct offer *offer = list ? current_offer() : NULL;

	if (offer && !offer->list && !strstr((const char *)list, EXTENSION))
		copy_list(offer, (const char *)list);
	return offer && offer->list ? (const GLubyte *)offer->list : list;
}

void terminator_add_to_count(__typeof__(glGetIntegerv) *real, GLint *ret)
{
	struct offer *offer;

	real(GL_NUM_EXTENSIONS, ret);
	offer = current_offer();
	if (offer && offer->has_indices && ret)
		offer->index = (*ret)++;
}

const GLubyte *terminator_add_at_index(__typeof__(glGetStringi) *real, GLuint index)
{
	const struct offer *offer = &offers[context_current() - contexts];

	return index > 0 && index == (GLuint)offer->index && current_context &&
			       offer->serial == current_context->serial
		       ? (const GLubyte *)EXTENSION
		       : real(GL_EXTENSIONS, index);
}

bool terminator_was_offered(void)
{
	return was_offered;
}

void terminator_stand_in(void)
{
}
