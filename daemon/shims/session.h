/* One connection to the shims' socket: a hello and then frames, or else a client's request. */
#pragma once

#include "analysis/hitch-detect.h"
#include "common/model/access.h"
#include "common/protocol/control.h"
#include "common/util/rootfs.h"
#include "daemon/frames/join.h"
#include "daemon/jobs/job-monitor.h"
#include "daemon/shims/mismatches.h"
#include "daemon/shims/ring.h"
#include "daemon/store/store.h"

struct shim_context {
	const struct rootfs *root;
	struct store *store;
	struct ioctl_probe *ioctls;
	struct job_monitor *jobs;
	const struct hitch_rule *rule;
	const struct access_policy *access;
	struct shim_mismatches *mismatches; /* set by the server */
};

/* A frame's own stalls and jobs reach the kernel's buffers before the frame reaches us. */
void shim_context_before_frames(const struct shim_context *context);

/* The caller sets the first four members, and zeroes the rest. */
struct shim_session {
	const struct shim_context *context;
	int fd;
	uint64_t accepted_ns;
	uint64_t number; /* from 1; no other connection has it */

	uid_t uid;
	struct control_request request; /* magic 0 for a shim */
	bool is_sampler;                /* its request was to sample stacks, and it stays */

	struct process_id process; /* pid 0 until the hello */
	uint64_t instance, run;
	const struct shim_session *sampler; /* that watches this shim, or NULL */
	bool takes_clients;
	uint32_t socket_records, clients_sent, clients_waiting;
	struct shim_ring ring;
	uint32_t ring_budget; /* the most records to read at once while open; 0: no limit */
};

void shim_session_done(struct shim_session *session);

/* Reads what the shim has sent. Returns false when the session is over. */
bool shim_session_read(struct shim_session *session, bool socket_is_readable);

/* Passes on one end of a client's socket pair. False: too many are waiting for it already. */
bool shim_session_send_client(struct shim_session *session, int fd);

/* Tells a shim why it is refused, so that it backs off. */
void shim_refuse(struct store *store, int fd, enum shim_status status);
