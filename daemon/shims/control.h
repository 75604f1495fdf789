/* The daemon's end of the control channel. It checks who asks, and never reads what follows. */
#pragma once

#include "daemon/shims/session.h"

/* Answers the request of `client`, after which that session is over. */
void control_answer(const struct shim_session *client, struct shim_session *const *sessions,
		    size_t session_count);

bool control_is_from_sampler(const struct control_request *request);

/* Has the sampler watch the shim, if they are those two things, and it asked for it and may. */
void control_offer_shim(const struct shim_session *sampler, struct shim_session *shim);
