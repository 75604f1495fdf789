/* Recognizes a file's kind by its first line. */
#include "client/files/file-kind.h"

#include <elf.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/util/macros.h"
#include "common/util/text.h"

#define HEAD_BYTES 512
#define PIXEL_BYTES_MIN 4
/* More than the longest line that an export writes. */
#define FOLDED_HEAD_BYTES (1 << 20)

static const struct {
	const char *name;
	const char *first_line; /* a shell pattern, or NULL */
} kinds[FILE_KINDS] = {
	[FILE_RECORDING] = { "a recording", RECORDING_MAGIC "[0-9]*" },
	[FILE_CAPTURE] = { "a captured frame", FRAME_MAGIC "[0-9]*" },
	[FILE_PERFETTO] = { "a Perfetto trace", "{\"displayTimeUnit\":\"ms\",\"traceEvents\":*" },
	[FILE_PRESENTMON] = { "a PresentMon log", "Application,ProcessID,SwapChainAddress,*" },
	[FILE_MANGOHUD] = { "a MangoHud log", "os,cpu,gpu,ram,kernel,driver*" },
	[FILE_PROFILE_OR_TRACE] = { "a profile or trace of GL calls",
				    "@(* [(]pid [0-9]*[)]: [0-9]* frame?(s) in *|"
				    "{\"schema\":*,\"pid\":*,\"first_frame\":*)" },
	[FILE_CPU_PROFILE] = { "a profile of stacks",
			       "@(* [(]pid [0-9]*[)]: stacks of [0-9]*|"
			       "{\"schema\":*,\"pid\":*,\"unsampled_ms\":*)" },
	[FILE_CALL_COUNTS] = { "a table of call counts", "function,calls" },
	[FILE_PNG] = { "a PNG image", "\x89PNG" },
	[FILE_SHADER] = { "a shader's source", NULL },
	[FILE_PIXELS] = { "raw pixels", NULL },
	[FILE_FOLDED_STACKS] = { "a file of folded stacks", NULL },
};

const char *file_kind_name(enum file_kind kind)
{
	return kinds[kind].name;
}

enum file_kind file_kind_of(int fd)
{
	char head[HEAD_BYTES + 1] = "";

	if (pread(fd, head, HEAD_BYTES, 0) <= 0)
		return FILE_KINDS;
	head[strcspn(head, "\r\n")] = '\0';
	for (enum file_kind kind = 0; kind < FILE_KINDS; kind++)
		if (kinds[kind].first_line && text_matches(head, kinds[kind].first_line))
			return kind;
	return FILE_KINDS;
}

/* Notes can end in a number too, so some line must also have a second frame, or one of our own. */
static bool could_be_folded(int fd)
{
	_cleanup_free_ char *head = calloc(FOLDED_HEAD_BYTES + 1, 1);
	ssize_t size = head ? pread(fd, head, FOLDED_HEAD_BYTES, 0) : -1;
	char *rest = head, *line;
	bool has_frames = false;

	if (size <= 0 || strlen(head) != (size_t)size)
		return false;
	while ((line = strsep(&rest, "\n")) && rest) {
		char *weight = strrchr(line, ' ');

		if (!weight || !weight[1] || weight[1 + strspn(weight + 1, DIGITS)])
			return false;
		*weight = '\0';
		has_frames |= strchr(line, ';') || *line == '[' || strstr(line, "+0x") ||
			      (weight > line && weight[-1] == ')');
	}
	return has_frames && (size == FOLDED_HEAD_BYTES || !line || !*line);
}

static bool could_be(int fd, enum file_kind kind)
{
	char head[HEAD_BYTES + 1] = "";
	ssize_t size = pread(fd, head, HEAD_BYTES, 0);
	struct stat st;

	if (size <= 0 || text_after(head, ELFMAG) || text_after(head, "#!/"))
		return false;
	if (kind == FILE_FOLDED_STACKS)
		return could_be_folded(fd);
	if (kind == FILE_SHADER)
		return strlen(head) == (size_t)size;
	return kind == FILE_PIXELS && fstat(fd, &st) == 0 && st.st_size % PIXEL_BYTES_MIN == 0;
}

bool file_kind_fits(int fd, enum file_kind kind)
{
	enum file_kind found = file_kind_of(fd);

	return found == FILE_KINDS ? could_be(fd, kind) : found == kind;
}
