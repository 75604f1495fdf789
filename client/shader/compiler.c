#include "client/shader/compiler.h"

#include "client/install.h"
#include "client/lookup.h"
#include "client/shared-file.h"
#include "common/fd-passing.h"
#include "config.h"

int compiler_start(struct compiler *self, struct client_error *error)
{
	const struct gpu_family *family = self->gpu->family;
	char path[PATH_MAX], number[16];
	const char *argv[] = { path, self->gpu->name, self->is_unscheduled ? "unscheduled" : NULL,
			       NULL };
	int r;

	if (self->process.pid)
		return 0;
	if (!HAVE_VULKAN)
		return client_fail(error, -ENOPKG,
				   "this gpad was built without Vulkan's headers: install "
				   "libvulkan-dev, and build it again");
	if (install_find_compiler(path, error) < 0)
		return -ENOPKG;
	snprintf(number, sizeof(number), "%u", self->gpu->installed);
	if (self->gpu->installed)
		argv[1] = number;
	else if (family)
		argv[1] = self->uses_newer_name ? family->newer_name : family->name;
	self->has_greeted = false;
	r = process_start(&self->process, argv, NULL, 0);
	return r < 0 ? client_fail(error, r, "cannot run %s: %s", path, strerror(-r)) : 0;
}

int compiler_answer(struct compiler *self, struct deadline deadline, json_t **ret,
		    struct client_error *error)
{
	_cleanup_close_ int memory = -1;
	_cleanup_free_ char *text = NULL;
	json_auto_t *answer = NULL;
	int r;

	if (process_await(&self->process, deadline) &&
	    receive_with_fd(self->process.socket, &(char){ 0 }, 1, &memory) > 0)
		text = shared_file_read(memory, COMPILER_OUTPUT_MAX, NULL);
	answer = text ? json_loads(text, 0, NULL) : NULL;
	if (api_lookup(answer, "error"))
		return client_fail(error, -EIO, "%s", api_text(answer, "error", "?"));
	if (answer) {
		*ret = take_ptr(answer);
		return 0;
	}
	r = process_finish(&self->process, "the Vulkan compiler", deadline, error);
	process_done(&self->process);
	return r < 0 ? r
		     : client_fail(error, -EFAULT,
				   "the Vulkan compiler has ended with status %d, and no answer",
				   r);
}

static bool is_unknown(int r, const struct client_error *error)
{
	return r == -EFAULT && strstr(error->message, "Unknown family");
}

int compiler_meet(struct compiler *self, struct deadline deadline, struct client_error *error)
{
	json_auto_t *greeting = NULL;
	int r;

	if (self->has_greeted)
		return 0;
	r = compiler_answer(self, deadline, &greeting, error);
	if (is_unknown(r, error) && self->gpu->family && self->gpu->family->newer_name &&
	    !self->uses_newer_name) {
		self->uses_newer_name = true;
		r = compiler_start(self, error);
		r = r < 0 ? r : compiler_answer(self, deadline, &greeting, error);
	}
	if (r < 0)
		process_done(&self->process);
	if (is_unknown(r, error))
		return client_fail(error, r, "this RADV knows no such GPU; --list shows some");
	if (r < 0)
		return r;
	self->has_greeted = true;
	json_decref(self->greeting);
	self->greeting = take_ptr(greeting);
	return 0;
}

int compiler_ask(struct compiler *self, int request, struct client_error *error)
{
	ssize_t r = send_with_fd(self->process.socket, "", 1, request);

	if (r >= 0)
		return 0;
	process_done(&self->process);
	return client_fail(error, (int)r, "cannot reach the Vulkan compiler: %s",
			   strerror((int)-r));
}

void compiler_done(struct compiler *self)
{
	process_done(&self->process);
	json_decref(take_ptr(self->greeting));
}
