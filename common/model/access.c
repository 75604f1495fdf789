/* Checks a request's host, origin and token, and decides how much its reader sees. */
#include "common/model/access.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

#include "common/model/samples.h"
#include "common/util/text.h"

#define HOST_SIZE 256

static bool trusted_readers_equal(const struct trusted_readers *a, const struct trusted_readers *b)
{
	return a->token == b->token && a->user_count == b->user_count &&
	       a->group_count == b->group_count &&
	       memcmp(a->users, b->users, a->user_count * sizeof(*a->users)) == 0 &&
	       memcmp(a->groups, b->groups, a->group_count * sizeof(*a->groups)) == 0;
}

bool access_policy_equal(const struct access_policy *a, const struct access_policy *b)
{
	for (size_t i = 0; i < a->origin_count; i++)
		if (!access_names_origin(b, a->origins[i]))
			return false;
	return a->origin_count == b->origin_count && a->process_data == b->process_data &&
	       trusted_readers_equal(&a->trusted, &b->trusted) && strcmp(a->token, b->token) == 0;
}

/* Copies the host without its port. The result is empty if the text is malformed. */
static void host_of(const char *authority, char host[static HOST_SIZE])
{
	size_t length = *authority == '[' ? strcspn(authority, "]") : strcspn(authority, ":");
	const char *port;

	length += authority[length] == ']';
	port = authority + length;
	if (length >= HOST_SIZE || (*port && (*port != ':' || port[1 + strspn(port + 1, DIGITS)])))
		length = 0;
	snprintf(host, HOST_SIZE, "%.*s", (int)length, authority);
}

static const char *after_scheme(const char *origin)
{
	const char *mark = strstr(origin, "://");

	return mark ? mark + 3 : "";
}

/* DNS rebinding cannot redirect localhost or a literal address. */
static bool is_safe_from_rebinding(const char *host)
{
	const char *dot = strrchr(host, '.');
	struct in_addr unused;

	return strcasecmp(dot ? dot + 1 : host, "localhost") == 0 ||
	       inet_pton(AF_INET, host, &unused) == 1 || text_matches(host, "\\[*\\]");
}

static bool is_our_host(const struct access_policy *policy, const char *authority)
{
	char host[HOST_SIZE], named[HOST_SIZE];

	host_of(authority, host);
	for (size_t i = 0; *host && i < policy->origin_count; i++) {
		host_of(after_scheme(policy->origins[i]), named);
		if (strcasecmp(host, named) == 0)
			return true;
	}
	return is_safe_from_rebinding(host);
}

bool access_names_origin(const struct access_policy *policy, const char *origin)
{
	for (size_t i = 0; origin && i < policy->origin_count; i++)
		if (strcmp(origin, policy->origins[i]) == 0)
			return true;
	return false;
}

static bool is_same_origin(const struct credentials *request)
{
	return request->host && *request->host &&
	       strcasecmp(after_scheme(request->origin), request->host) == 0;
}

/* Compares in a time that depends only on the length of the guess. */
static bool is_token(const char *token, const char *guess)
{
	size_t length = strlen(guess);
	volatile unsigned char difference = 0;

	if (length > TOKEN_LENGTH_MAX)
		return false;
	for (size_t i = 0; i <= length; i++)
		difference |= (unsigned char)(token[i] ^ guess[i]);
	return difference == 0 && length > 0;
}

static enum access_decision check_token(const struct access_policy *policy,
					const char *authorization)
{
	static const char scheme[] = "Bearer ";
	const char *guess;

	if (!authorization || strncasecmp(authorization, scheme, strlen(scheme)) != 0)
		return ACCESS_NO_TOKEN;
	guess = authorization + strlen(scheme);
	return is_token(policy->token, guess + strspn(guess, " ")) ? ACCESS_GRANTED
								   : ACCESS_WRONG_TOKEN;
}

enum access_decision access_check(const struct access_policy *policy,
				  const struct credentials *request)
{
	if (request->origin && !access_names_origin(policy, request->origin) &&
	    !is_same_origin(request))
		return ACCESS_FOREIGN_ORIGIN;
	/* No browser can reach the socket, and its clients make up any host name. */
	if (request->channel == CHANNEL_SOCKET)
		return ACCESS_GRANTED;
	/* A browser cannot send the token before the page has asked its user for it. */
	if (*policy->token && request->wants_page)
		return ACCESS_GRANTED;
	/* A page that has rebound its name does not know the token, so then any name will do. */
	if (*policy->token || request->channel == CHANNEL_NETWORK)
		return check_token(policy, request->authorization);
	return !request->host || is_our_host(policy, request->host) ? ACCESS_GRANTED
								    : ACCESS_FOREIGN_HOST;
}

enum access_decision access_check_browser(const struct credentials *request, const char *site,
					  const char *secret, const char *guess)
{
	static const struct access_policy none;
	enum access_decision verdict = access_check(&none, request);

	if (verdict != ACCESS_GRANTED)
		return verdict;
	/* A link or an image sends no Origin, and another port counts as the same site. */
	if (site && !text_matches(site, "@(none|same-origin)"))
		return ACCESS_FOREIGN_ORIGIN;
	if (!guess || !*guess)
		return ACCESS_NO_TOKEN;
	return is_token(secret, guess) ? ACCESS_GRANTED : ACCESS_WRONG_TOKEN;
}

bool access_may_listen(const struct access_policy *policy, enum api_channel channel)
{
	return channel != CHANNEL_NETWORK || *policy->token;
}

static bool is_trusted(const struct access_policy *policy, const struct reader *reader)
{
	const struct trusted_readers *trusted = &policy->trusted;

	for (size_t i = 0; i < trusted->user_count; i++)
		if (trusted->users[i] == reader->uid)
			return true;
	for (size_t i = 0; i < trusted->group_count; i++)
		if (reader_is_in_group(reader, trusted->groups[i]))
			return true;
	/* Where there is a token, nobody is let in on the port without it. */
	return trusted->token && *policy->token && reader->channel != CHANNEL_SOCKET;
}

struct viewer access_viewer(const struct access_policy *policy, const struct reader *reader,
			    struct hidepid hidepid)
{
	/* On the port, root may be a proxy or a tunnel that passes on anyone's requests. */
	bool is_on_socket = reader->channel == CHANNEL_SOCKET;
	struct viewer viewer = { reader->uid, VISIBLE_SUMMARY, reader->uid,
				 is_on_socket && reader->uid == 0 };
	bool is_for_owners = policy->process_data == PROCESS_DATA_OWNER;
	/* A user's own daemon knows only what that user can read, such as a replayed machine. */
	bool is_own_daemon = reader->uid == policy->daemon_uid && reader->uid != 0;

	if (policy->process_data == PROCESS_DATA_EVERYONE || is_trusted(policy, reader) ||
	    viewer.is_root || (is_own_daemon && !is_for_owners)) {
		viewer.uid = UID_UNKNOWN;
		viewer.others = VISIBLE_DETAILS;
	} else if (is_for_owners) {
		viewer.uid = is_on_socket ? reader->uid : UID_UNKNOWN;
		viewer.others = VISIBLE_NOTHING;
	} else if (hidepid.is_on && !reader_is_in_group(reader, hidepid.exempt_group)) {
		viewer.others = VISIBLE_NOTHING;
	}
	return viewer;
}

bool access_may_see_stacks(const struct viewer *viewer, uid_t owner)
{
	return viewer->is_root || (owner != UID_UNKNOWN && owner == viewer->reader_uid);
}

bool access_may_see(const struct viewer *viewer, uid_t owner, enum visibility wanted)
{
	return viewer->others >= wanted || (owner != UID_UNKNOWN && owner == viewer->uid);
}

bool access_may_act(uid_t peer, uid_t owner)
{
	return peer == 0 || (owner != UID_UNKNOWN && owner == peer);
}
