#include "daemon/settings.h"

#include <arpa/inet.h>

#include "common/clock.h"
#include "common/text.h"

static bool parse_path(const char *text, char *path, size_t size)
{
	return *text && (size_t)snprintf(path, size, "%s", text) < size;
}

static bool parse_ms(const char *text, double min, double max, uint64_t *ret_ns)
{
	double ms;

	if (parse_decimal(text, min, max, &ms) < 0)
		return false;
	*ret_ns = (uint64_t)(ms * NS_PER_MS);
	return true;
}

static bool parse_root(const char *text, struct settings *settings)
{
	return parse_path(text, settings->root, sizeof(settings->root));
}

static bool parse_socket(const char *text, struct settings *settings)
{
	return parse_path(text, settings->socket, sizeof(settings->socket));
}

static bool parse_state_dir(const char *text, struct settings *settings)
{
	return parse_path(text, settings->state_dir, sizeof(settings->state_dir));
}

/* Loopback only: the API has no authentication, and it names every user's programs. */
static bool parse_listen(const char *text, struct settings *settings)
{
	union ip_address *address = &settings->listen;
	const char *colon = strrchr(text, ':');
	char host[INET_ADDRSTRLEN];
	uint64_t port;

	memset(address, 0, sizeof(*address));
	if (strcmp(text, "none") == 0)
		return true;
	if (!colon || colon - text >= (ssize_t)sizeof(host) ||
	    parse_uint(colon + 1, 0, UINT16_MAX, &port) < 0)
		return false;
	snprintf(host, sizeof(host), "%.*s", (int)(colon - text), text);
	if (strcmp(host, "[::1]") == 0) {
		address->v6.sin6_family = AF_INET6;
		address->v6.sin6_port = htons((uint16_t)port);
		address->v6.sin6_addr = in6addr_loopback;
		return true;
	}
	address->v4.sin_family = AF_INET;
	address->v4.sin_port = htons((uint16_t)port);
	return inet_aton(strcmp(host, "localhost") == 0 ? "127.0.0.1" : host,
			 &address->v4.sin_addr) &&
	       ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

static bool parse_interval(const char *text, struct settings *settings)
{
	return parse_uint(text, 10, 3600000, &settings->interval_ms) == 0;
}

static bool parse_stall_threshold(const char *text, struct settings *settings)
{
	return parse_ms(text, 0.1, 10000, &settings->stall_threshold_ns);
}

static bool parse_hitch_factor(const char *text, struct settings *settings)
{
	return parse_decimal(text, 1, 100, &settings->hitch_rule.factor) == 0;
}

static bool parse_hitch_excess(const char *text, struct settings *settings)
{
	return parse_ms(text, 1, 10000, &settings->hitch_rule.excess_ns);
}

static bool parse_exit_idle(const char *text, struct settings *settings)
{
	return parse_uint(text, 0, 86400, &settings->exit_idle_s) == 0;
}

static bool parse_uprobes(const char *text, struct settings *settings)
{
	settings->uprobes = text_matches(text, "@(on|yes|true|1)");
	return settings->uprobes || text_matches(text, "@(off|no|false|0)");
}

_Static_assert(SOCKET_PATH_SIZE == 103, "the table below states this limit");

const struct setting setting_table[SETTING_COUNT] = {
	{ "root", "a path of 1 to 4095 bytes", true, parse_root },
	{ "socket", "a path of 1 to 102 bytes", true, parse_socket },
	{ "state-dir", "a path of 1 to 4095 bytes", true, parse_state_dir },
	{ "listen", "a loopback address and a port, such as 127.0.0.1:7472 or [::1]:7472, or none",
	  false, parse_listen },
	{ "interval", "a whole number of milliseconds from 10 to 3600000", false, parse_interval },
	{ "stall-threshold", "a number of milliseconds from 0.1 to 10000", false,
	  parse_stall_threshold },
	{ "hitch-factor", "a number from 1 to 100", false, parse_hitch_factor },
	{ "hitch-excess", "a number of milliseconds from 1 to 10000", false, parse_hitch_excess },
	{ "exit-idle", "a whole number of seconds from 0 to 86400", false, parse_exit_idle },
	{ "uprobes", "on or off", false, parse_uprobes },
};

void settings_init(struct settings *settings)
{
	*settings = (struct settings){
		.root = "/",
		.interval_ms = 1000,
		.uprobes = true,
		.stall_threshold_ns = NS_PER_MS,
		.hitch_rule = default_hitch_rule,
	};
	parse_listen("127.0.0.1:7472", settings);
}
