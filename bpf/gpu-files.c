/* Reads the kernel's map of changed processes, and its iterator over GPU descriptors. */
#include "bpf/gpu-files.h"

#include <bpf/bpf.h>

#include "bpf/loading.h"
#include "bpf/probes.skel.h"

bool gpu_files_read_changes(struct gpu_files *files, gpu_files_changed_fn *on_change,
			    void *userdata)
{
	uint64_t count = files->skeleton->bss->changed_count;
	uint64_t lost = files->skeleton->bss->lost_changes;
	int map = bpf_map__fd(files->skeleton->maps.changed), r = 0;
	bool complete = lost == files->lost_changes;
	__u32 pids[BATCH_ENTRIES], unused[BATCH_ENTRIES], bucket = 0;

	if (count == files->changed_count)
		return true;
	files->changed_count = count;
	files->lost_changes = lost;
	for (void *from = NULL; r == 0; from = &bucket) {
		__u32 found = BATCH_ENTRIES;

		r = bpf_map_lookup_and_delete_batch(map, from, &bucket, pids, unused, &found, NULL);
		if (r < 0 && r != -ENOENT)
			return false;
		for (__u32 i = 0; i < found; i++)
			on_change((pid_t)pids[i], userdata);
	}
	return complete;
}

int gpu_files_list(struct gpu_files *files, pid_t pid, gpu_files_found_fn *on_found, void *userdata)
{
	union bpf_iter_link_info target = { .task.pid = (__u32)pid };
	_cleanup_fclose_ FILE *records =
		open_records(files->skeleton->progs.list_gpu_files, &target);
	struct gpu_fd fds[PROCESS_FDS_MAX];
	struct gpu_file record;
	size_t count = 0;

	if (!records)
		return negative_errno();
	while (read_record(records, &record, sizeof(record))) {
		if (pid && pid != (pid_t)record.pid)
			on_found(pid, fds, count, userdata);
		count = pid == (pid_t)record.pid ? count + 1 : 1;
		pid = (pid_t)record.pid;
		if (count <= PROCESS_FDS_MAX)
			fds[count - 1] = (struct gpu_fd){ (int)record.fd, user_dev(record.device) };
	}
	if (ferror(records))
		return negative_errno();
	if (pid)
		on_found(pid, fds, count, userdata);
	return 0;
}
