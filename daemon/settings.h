/* The daemon's settings. Flags and the configuration file use the same names and checks. */
#pragma once

#include <limits.h>
#include <netinet/in.h>

#include "analysis/hitch-detect.h"
#include "common/socket-path.h"

union ip_address {
	struct sockaddr any; /* AF_UNSPEC: none */
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

struct settings {
	char root[PATH_MAX];
	char socket[SOCKET_PATH_SIZE]; /* empty: the system's, or failing that the user's */
	char state_dir[PATH_MAX];      /* empty: none */
	union ip_address listen;
	uint64_t interval_ms;
	uint64_t stall_threshold_ns;
	struct hitch_rule hitch_rule;
	uint64_t exit_idle_s; /* 0: never */
	bool uprobes, verbose;
};

struct setting {
	const char *name;
	const char *expected; /* completes "... must be " */
	bool is_path;
	bool (*parse)(const char *text, struct settings *settings);
};

#define SETTING_COUNT 10
extern const struct setting setting_table[SETTING_COUNT];

void settings_init(struct settings *settings);
