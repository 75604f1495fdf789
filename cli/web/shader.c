/* The call that runs 'gpactl shader', for a shader of a capture or for an edited text. */
#include <inttypes.h>
#include <string.h>

#include "cli/web/errand.h"
#include "client/api.h"
#include "client/shared-file.h"

static int add_text(struct errand *errand, struct call *call, int *ret_fd)
{
	const json_t *source = api_lookup(call->arguments, "shader");

	if (!json_is_string(source))
		return call_refuse(call, "shader", "a text");
	*ret_fd = shared_file_new(json_string_value(source), json_string_length(source));
	if (*ret_fd < 0)
		return client_fail(&call->error, -EIO, "cannot keep the shader in memory: %s",
				   strerror(-*ret_fd));
	if (json_is_true(api_lookup(call->arguments, "es")))
		errand_add(errand, "--es");
	errand_add(errand, "/proc/%d/fd/%d", getpid(), *ret_fd);
	return 0;
}

static int add_item(struct errand *errand, struct call *call)
{
	int64_t item = call_count(call, "item", INT32_MAX);
	const struct shelf_file *file;

	if (item < 0 || call_file(call, true, &file) < 0)
		return -EBADMSG;
	errand_add(errand, "--item=%" PRId64, item);
	errand_add(errand, "--");
	errand_add(errand, "%s", file->path);
	return 0;
}

int call_shader(struct call *call)
{
	_cleanup_(errand_done) struct errand errand = { 0 };
	_cleanup_close_ int text = -1;
	int r;

	errand_add(&errand, "shader");
	errand_add(&errand, "--json");
	r = errand_pass_text(&errand, call, "stage");
	if (r >= 0)
		r = api_lookup(call->arguments, "shader") ? add_text(&errand, call, &text)
							  : add_item(&errand, call);
	r = r < 0 ? r : errand_run(&errand, call);
	/* The report on a shader that does not compile has the lines at fault. */
	return r < 0 && !errand.result ? r : call_reply(call, errand_json(&errand));
}
