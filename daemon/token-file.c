#include "daemon/token-file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "common/log.h"
#include "common/text.h"

#define BLANKS " \t\r\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define FILE_BYTES_MAX 1024

static const char *find_token(const char *text, size_t size, size_t *ret_length)
{
	const char *start = text_after(text, BYTE_ORDER_MARK) ?: text, *end;

	start += strspn(start, BLANKS);
	for (end = start; *end > ' ' && *end <= '~'; end++)
		;
	*ret_length = (size_t)(end - start);
	return end + strspn(end, BLANKS) == text + size ? start : NULL;
}

int token_file_load(const char *path, char token[static TOKEN_LENGTH_MAX + 1])
{
	/* A reload runs on the loop, which a pipe must not hold up. */
	_cleanup_close_ int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char text[FILE_BYTES_MAX + 1] = "";
	const char *start;
	struct stat st;
	size_t length;
	ssize_t size;

	if (fd < 0 || fstat(fd, &st) < 0 || (size = read(fd, text, FILE_BYTES_MAX)) < 0)
		return log_errno(negative_errno(), "cannot read the token file %s", path);
	if (st.st_mode & (S_IROTH | S_IWOTH)) {
		log_error("the token file %s is open to every user: chmod o= %s", path, path);
		return -EPERM;
	}
	start = size < FILE_BYTES_MAX ? find_token(text, (size_t)size, &length) : NULL;
	if (!start || length < TOKEN_LENGTH_MIN || length > TOKEN_LENGTH_MAX) {
		log_error("the token file %s must hold one word of %d to %d ASCII "
			  "characters, and nothing else",
			  path, TOKEN_LENGTH_MIN, TOKEN_LENGTH_MAX);
		return -EINVAL;
	}
	memset(token, 0, TOKEN_LENGTH_MAX + 1);
	memcpy(token, start, length);
	return 0;
}
