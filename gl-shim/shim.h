/* What every file of the shim needs. */
#pragma once

#include <errno.h>
#include <pthread.h>

#define SHIM_EXPORT __attribute__((visibility("default")))

/* A preloaded library can use the fastest kind, which also never allocates. */
#define SHIM_THREAD_LOCAL __attribute__((tls_model("initial-exec"))) _Thread_local

/* System calls are cancellation points, and a thread must not be cancelled inside the shim. */
static inline int cancellation_off(void)
{
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	return state;
}

static inline void cancellation_restore(const int *state)
{
	pthread_setcancelstate(*state, NULL);
}

#define NO_CANCELLATION_IN_SCOPE \
	__attribute__((cleanup(cancellation_restore), unused)) const int cancel_state_ = \
		cancellation_off()
