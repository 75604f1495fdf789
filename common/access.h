/* Who may read the API, see a process, and act on one. Nothing else decides any of that. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#define TOKEN_LENGTH_MIN 16
#define TOKEN_LENGTH_MAX 256
#define ORIGINS_MAX 8
#define ORIGIN_SIZE 128

struct access_policy {
	char token[TOKEN_LENGTH_MAX + 1];       /* empty: none */
	char origins[ORIGINS_MAX][ORIGIN_SIZE]; /* as a browser sends them */
	size_t origin_count;
	bool owner_only; /* a process's data is for its owner and root */
};

bool access_policy_equal(const struct access_policy *a, const struct access_policy *b);

enum channel {
	CHANNEL_SOCKET,
	CHANNEL_LOOPBACK,
	CHANNEL_NETWORK, /* a port that is bound to any other address */
};

/* What a request came with. A header that it lacks is NULL. */
struct credentials {
	enum channel channel;
	const char *host, *origin, *authorization;
	bool wants_page; /* one of the dashboard's own files, which hold no data */
};

enum verdict {
	ACCESS_GRANTED,
	ACCESS_FOREIGN_HOST,
	ACCESS_FOREIGN_ORIGIN,
	ACCESS_NO_TOKEN,
	ACCESS_WRONG_TOKEN,
};

enum verdict access_judge(const struct access_policy *policy, const struct credentials *request);

/*
 * For 'gpactl web', which listens on loopback and acts. `site` is the header Sec-Fetch-Site. The
 * guess is right if it is the secret, which is an array as long as a policy's token.
 */
enum verdict access_judge_visit(const struct credentials *request, const char *site,
				const char *secret, const char *guess);

/* Whether the policy names it, so that its pages may read replies. NULL is not named. */
bool access_names_origin(const struct access_policy *policy, const char *origin);

/* Whether a listener on this channel may be opened. */
bool access_may_listen(const struct access_policy *policy, enum channel channel);

struct viewer {
	bool sees_all;
	uid_t uid; /* otherwise, the owner whose processes it sees; UID_UNKNOWN for none */
};

struct viewer access_viewer(const struct access_policy *policy, enum channel channel, uid_t peer);
bool access_may_see(const struct viewer *viewer, uid_t owner);

bool access_may_act(uid_t peer, uid_t owner);
