/* The daemon's side of a stack sampler's connection. */
#pragma once

#include "common/protocol/stacks.h"
#include "daemon/shims/session.h"

/* Has the sampler watch a shim. The caller has checked that it may. */
void sampler_watch(const struct shim_session *sampler, struct shim_session *shim);

/* Asks the shim's sampler for the stacks of the store's hitches from this position on. */
void sampler_ask_for_stacks(const struct shim_session *shim, uint64_t first_hitch);

/* Passes one end of a client's socket pair on to the shim's sampler. */
bool sampler_send_client(const struct shim_session *shim, int fd);

/* Reads a sampler's reports. Returns false when its connection is over. */
bool sampler_read(const struct shim_session *sampler);

/* Tell the other side that a shim's or a sampler's connection has ended. */
void sampler_forget_shim(const struct shim_session *shim);
void sampler_abandon_hitches(const struct shim_session *sampler);
