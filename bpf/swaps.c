#include "bpf/swaps.h"

#include <bpf/libbpf.h>
#include <elf.h>
#include <glob.h>
#include <malloc.h>
#include <string.h>
#include <sys/stat.h>

#include "bpf/loading.h"
#include "bpf/swaps-shared.h"
#include "bpf/swaps.skel.h"
#include "common/clock.h"

/* Every swap passes through one of libglvnd's two, whichever library the program called. */
#define DIRECTORIES "usr/{lib,lib64,lib32,lib/*-linux-gnu}/"

static const struct {
	const char *pattern;
	enum swap_call call;
} targets[] = {
	{ "/" DIRECTORIES "libGLX.so.0", SWAP_GLX },
	{ "/" DIRECTORIES "libEGL.so.1", SWAP_EGL },
};

struct swap_probe {
	probed_swap_fn *on_swap;
	void *userdata;
	struct swaps_bpf *skeleton;
	struct ring_buffer *events;
	struct library {
		char *path; /* with no link in it, so that no file is probed twice */
		enum swap_call call;
		struct bpf_link *link;
	} libraries[SWAP_LIBRARIES_MAX];
	size_t count;
};

DEFINE_CLEANUP(struct swap_probe *, swap_probe_free)

static int on_event(void *userdata, void *data, size_t size)
{
	const struct swap_probe *probe = userdata;
	const struct swap_event *event = data;
	struct probed_swap swap;

	if (size < sizeof(*event))
		return 0;
	swap = (struct probed_swap){
		.process = process_of(event->pid, event->start_boottime_ns, &event->caller),
		.call = event->cookie & ~SWAP_COOKIE_32_BIT,
		.surface = event->surface,
		.own_tid = (pid_t)event->own_tid,
		.at = {
			.time_ns = event->time_ns,
			.cpu_ns = event->cpu_ns,
			.cpu_wait_ns = event->cpu_wait_ns,
			.has_cpu_wait = event->cpu_wait_ns != SWAP_WAIT_UNKNOWN,
			.disk_reads = event->disk_reads,
		},
		.lost_before = event->lost_before,
	};
	probe->on_swap(&swap, probe->userdata);
	return 0;
}

static void add_library(struct swap_probe *probe, const char *name, enum swap_call call)
{
	_cleanup_free_ char *path = realpath(name, NULL);

	for (size_t i = 0; path && i < probe->count; i++)
		if (strcmp(probe->libraries[i].path, path) == 0)
			return;
	if (path && probe->count < SWAP_LIBRARIES_MAX)
		probe->libraries[probe->count++] = (struct library){ take_ptr(path), call, NULL };
}

static void find_libraries(struct swap_probe *probe)
{
	for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
		glob_t found = { 0 };

		glob(targets[i].pattern, GLOB_BRACE, NULL, &found);
		for (size_t k = 0; k < found.gl_pathc; k++)
			add_library(probe, found.gl_pathv[k], targets[i].call);
		globfree(&found);
	}
}

/* Not by the change time, which a user can move by making a hard link. */
void swap_libraries_identify(struct swap_libraries *ret)
{
	struct swap_probe found = { 0 };

	find_libraries(&found);
	ret->count = 0;
	for (size_t i = 0; i < found.count; i++) {
		_cleanup_free_ char *path = found.libraries[i].path;
		struct stat st;

		if (stat(path, &st) == 0)
			ret->ids[ret->count++] =
				(st.st_ino * 1000003 + (uint64_t)st.st_size) * 1000003 +
				(uint64_t)st.st_mtim.tv_sec * NS_PER_S +
				(uint64_t)st.st_mtim.tv_nsec;
	}
}

static bool is_32_bit(const char *path)
{
	_cleanup_fclose_ FILE *file = fopen(path, "re");
	unsigned char ident[EI_NIDENT];

	return file && fread(ident, sizeof(ident), 1, file) == 1 && ident[EI_CLASS] == ELFCLASS32;
}

static int attach(const struct swap_probe *probe, struct library *library)
{
	struct bpf_uprobe_opts options = {
		.sz = sizeof(options),
		.func_name = swap_call_name(library->call),
		.bpf_cookie = library->call | (is_32_bit(library->path) ? SWAP_COOKIE_32_BIT : 0),
	};

	library->link = bpf_program__attach_uprobe_opts(probe->skeleton->progs.on_swap, -1,
							library->path, 0, &options);
	return library->link ? 0 : negative_errno();
}

static int load(struct swap_probe *probe, const struct rootfs *root)
{
	struct swaps_bpf *skeleton = probe->skeleton = swaps_bpf__open();
	int r;

	if (!skeleton)
		return negative_errno();
	skeleton->rodata->daemon_pid_namespace = own_pid_namespace(root);
	r = swaps_bpf__load(skeleton);
	if (r < 0)
		return r;
	probe->events = ring_buffer__new(bpf_map__fd(skeleton->maps.swaps), on_event, probe, NULL);
	return probe->events ? 0 : negative_errno();
}

/* Fails only if no library can be probed. */
static int attach_all(struct swap_probe *probe, struct source_status *status)
{
	size_t attached = 0;
	int r = 0;

	source_set_ok(status);
	for (struct library *library = probe->libraries; library < probe->libraries + probe->count;
	     library++) {
		r = attach(probe, library);
		attached += r == 0;
		if (r < 0)
			source_set(status, SOURCE_PARTIAL,
				   "cannot probe %s (%s): start its programs with 'gpactl run'",
				   library->path, strerror(-r));
	}
	return attached > 0 ? 0 : r;
}

int swap_probe_new(const struct rootfs *root, probed_swap_fn *on_swap, void *userdata,
		   struct source_status *status, struct swap_probe **ret)
{
	_cleanup_(swap_probe_freep) struct swap_probe *probe = calloc(1, sizeof(*probe));
	int r = -ENOMEM;

	if (probe) {
		*probe = (struct swap_probe){ .on_swap = on_swap, .userdata = userdata };
		find_libraries(probe);
		if (probe->count == 0) {
			source_set_no_hardware(status, "there is no libGLX.so.0 or libEGL.so.1");
			return -ENOENT;
		}
		r = load(probe, root);
		if (r == 0)
			r = attach_all(probe, status);
		malloc_trim(0);
	}
	if (r < 0) {
		explain_load_failure(root, r,
				     rootfs_inode(root, "sys/bus/event_source/devices/uprobe")
					     ? NULL
					     : "the kernel has no uprobes: use one built with "
					       "CONFIG_UPROBE_EVENTS",
				     status);
		return r;
	}
	*ret = take_ptr(probe);
	return 0;
}

void swap_probe_free(struct swap_probe *probe)
{
	if (!probe)
		return;
	for (size_t i = 0; i < probe->count; i++) {
		bpf_link__destroy(probe->libraries[i].link);
		free(probe->libraries[i].path);
	}
	ring_buffer__free(probe->events);
	swaps_bpf__destroy(probe->skeleton);
	free(probe);
}

int swap_probe_fd(const struct swap_probe *probe)
{
	return bpf_map__fd(probe->skeleton->maps.swaps);
}

void swap_probe_read(struct swap_probe *probe)
{
	ring_buffer__consume(probe->events);
}

uint64_t swap_probe_losses(const struct swap_probe *probe)
{
	return probe->skeleton->bss->lost_swaps;
}
