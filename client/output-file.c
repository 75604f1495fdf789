#include "client/output-file.h"

#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

#include "client/lines.h"

static int fail_to_write(const struct output_file *file, struct client_error *error)
{
	return fail_with_errno(error, "cannot write %s",
			       file->stream == stdout ? "the output" : file->path);
}

static FILE *open_beside(struct output_file *file, const struct stat *old)
{
	mode_t mask = umask(0);
	_cleanup_close_ int fd = -1;
	FILE *stream;

	umask(mask);
	/* Through a symbolic link, as writing in place would go. */
	file->target = old ? realpath(file->path, NULL) : strdup(file->path);
	if (!file->target || (old && access(file->target, W_OK) < 0) ||
	    asprintf(&file->temporary, "%s.XXXXXX", file->target) < 0) {
		file->temporary = NULL;
		return NULL;
	}
	fd = mkostemp(file->temporary, O_CLOEXEC);
	if (fd < 0) {
		free(take_ptr(file->temporary));
		return NULL;
	}
	stream = fchmod(fd, old ? old->st_mode & 0777 : 0666 & ~mask) < 0 ? NULL : fdopen(fd, "w");
	if (stream)
		take_fd(&fd);
	return stream;
}

int output_file_open(struct output_file *file, const char *path, const char *input,
		     struct client_error *error)
{
	bool is_stdout = strcmp(path, "-") == 0;
	struct stat old, source;
	bool exists = (is_stdout ? fstat(STDOUT_FILENO, &old) : stat(path, &old)) == 0;

	*file = (struct output_file){ .path = path };
	/* A terminal can be both. */
	if (exists && !S_ISCHR(old.st_mode) && stat(input_path(input), &source) == 0 &&
	    source.st_dev == old.st_dev && source.st_ino == old.st_ino)
		return client_fail(error, -EINVAL, "the output is the file that is being read");
	if (is_stdout)
		file->stream = stdout;
	else if (exists && !S_ISREG(old.st_mode))
		file->stream = fopen(path, "we");
	else
		file->stream = open_beside(file, exists ? &old : NULL);
	return file->stream ? 0 : fail_to_write(file, error);
}

int output_file_commit(struct output_file *file, struct client_error *error)
{
	if (fflush(file->stream) != 0 || ferror(file->stream) ||
	    (file->temporary &&
	     (fsync(fileno(file->stream)) < 0 || rename(file->temporary, file->target) < 0)))
		return fail_to_write(file, error);
	free(take_ptr(file->temporary));
	return 0;
}

void output_file_close(struct output_file *file)
{
	if (file->stream && file->stream != stdout)
		fclose(file->stream);
	if (file->temporary)
		unlink(file->temporary);
	free(file->temporary);
	free(file->target);
}
