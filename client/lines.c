#include "client/lines.h"

#include <iconv.h>
#include <string.h>
#include <sys/stat.h>

#define UTF8_MARK "\xEF\xBB\xBF"
#define CHUNK_BYTES 65536
#define COPY_BYTES_MAX (4L << 30)

static bool has_utf16_mark(const char *start)
{
	return memcmp(start, "\xFF\xFE", 2) == 0 || memcmp(start, "\xFE\xFF", 2) == 0;
}

/* Returns how many bytes are left over, at the start of `in`, for want of the next ones. */
static ssize_t convert(iconv_t utf16, char *in, size_t count, FILE *to)
{
	char out[2 * CHUNK_BYTES], *from = in, *end = out;
	size_t room = sizeof(out);

	if (iconv(utf16, &from, &count, &end, &room) == (size_t)-1 && errno != EINVAL)
		return -1;
	fwrite(out, 1, (size_t)(end - out), to);
	memmove(in, from, count);
	return (ssize_t)count;
}

/* The first `count` bytes are in the buffer already. */
static int copy(struct lines *lines, size_t count, struct client_error *error)
{
	_cleanup_fclose_ FILE *original = take_ptr(lines->file);
	bool is_utf16 = count >= 2 && has_utf16_mark(lines->buffer);
	iconv_t utf16 = iconv_open("UTF-8", "UTF-16");
	ssize_t left = 0;

	lines->file = tmpfile();
	while (lines->file && count > 0 && left >= 0 && ftell(lines->file) <= COPY_BYTES_MAX) {
		if (is_utf16)
			left = convert(utf16, lines->buffer, (size_t)left + count, lines->file);
		else
			fwrite(lines->buffer, 1, count, lines->file);
		count = fread(lines->buffer + MAX(left, 0), 1, CHUNK_BYTES, original);
	}
	iconv_close(utf16);
	if (left < 0)
		return client_fail(error, -EILSEQ, "%s begins as UTF-16, but is not", lines->path);
	if (ferror(original))
		return fail_with_errno(error, "cannot read %s", lines->path);
	if (!lines->file || fflush(lines->file) != 0 || ferror(lines->file) || count > 0)
		return client_fail(error, -EIO, "cannot make a temporary copy of %s: %s",
				   lines->path,
				   lines->file && count > 0 ? "it is over 4 GiB" : strerror(errno));
	return 0;
}

const char *input_path(const char *path)
{
	return strcmp(path, "-") == 0 ? "/dev/stdin" : path;
}

int lines_open(struct lines *lines, const char *path, struct client_error *error)
{
	struct stat st;
	size_t count;

	*lines = (struct lines){ .path = path, .buffer = malloc(LINE_BYTES_MAX + CHUNK_BYTES + 2) };
	lines->file = fopen(input_path(path), "re");
	if (!lines->buffer || !lines->file || fstat(fileno(lines->file), &st) < 0)
		return fail_with_errno(error, "cannot read %s", lines->path);
	count = fread(lines->buffer, 1, CHUNK_BYTES, lines->file);
	if (ferror(lines->file))
		return fail_with_errno(error, "cannot read %s", lines->path);
	if (!S_ISREG(st.st_mode) || (count >= 2 && has_utf16_mark(lines->buffer))) {
		int r = copy(lines, count, error);

		if (r < 0)
			return r;
	}
	lines_rewind(lines);
	return 0;
}

void lines_close(struct lines *lines)
{
	free(take_ptr(lines->buffer));
	if (lines->file)
		fclose(take_ptr(lines->file));
}

void lines_rewind(struct lines *lines)
{
	rewind(lines->file);
	lines->begin = lines->end = lines->number = 0;
	lines->after_return = false;
}

/* Returns how many bytes were added. */
static size_t refill(struct lines *lines)
{
	size_t kept = lines->end - lines->begin, count;

	if (kept > LINE_BYTES_MAX) {
		lines->is_too_long = true;
		kept = 0;
	}
	memmove(lines->buffer, lines->buffer + lines->end - kept, kept);
	count = fread(lines->buffer + kept, 1, CHUNK_BYTES, lines->file);
	lines->begin = 0;
	lines->end = kept + count;
	return count;
}

/* Its place in the buffer, or the end of that. */
static size_t find_break(struct lines *lines)
{
	size_t at;

	if (lines->after_return && lines->begin < lines->end) {
		lines->begin += lines->buffer[lines->begin] == '\n';
		lines->after_return = false;
	}
	memcpy(lines->buffer + lines->end, "\n", 2);
	for (at = lines->begin;; at++) {
		at += strcspn(lines->buffer + at, "\r\n");
		if (lines->buffer[at])
			return at;
	}
}

int lines_next(struct lines *lines, struct client_error *error)
{
	size_t at;

	lines->is_too_long = false;
	while ((at = find_break(lines)) == lines->end) {
		if (refill(lines) > 0)
			continue;
		if (ferror(lines->file))
			return fail_with_errno(error, "cannot read %s", lines->path);
		if (lines->end == 0 && !lines->is_too_long)
			return 0;
		at = lines->end;
		break;
	}
	lines->is_ended = at < lines->end;
	lines->after_return = lines->is_ended && lines->buffer[at] == '\r';
	lines->buffer[at] = '\0';
	lines->text = lines->buffer + lines->begin;
	if (lines->number++ == 0 && strncmp(lines->text, UTF8_MARK, strlen(UTF8_MARK)) == 0)
		lines->text += strlen(UTF8_MARK);
	lines->length = (size_t)(lines->buffer + at - lines->text);
	lines->begin = at + lines->is_ended;
	return 1;
}
