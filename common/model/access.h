/* Who may read the API, see a process, and act on one. Nothing else decides any of that. */
#pragma once

#include "common/model/reader.h"
#include "common/util/hidepid.h"

#define TOKEN_LENGTH_MIN 16
#define TOKEN_LENGTH_MAX 256
#define ORIGINS_MAX 8
#define ORIGIN_SIZE 128
#define TRUSTED_READERS_MAX 32

/* What a reader sees of another user's process. */
enum process_data {
	PROCESS_DATA_PS, /* what ps and nvidia-smi would show them */
	PROCESS_DATA_OWNER,
	PROCESS_DATA_EVERYONE,
};

/* Those who see all, whatever process-data says. */
struct trusted_readers {
	uid_t users[TRUSTED_READERS_MAX];
	gid_t groups[TRUSTED_READERS_MAX];
	size_t user_count, group_count;
	bool token; /* whoever has it */
};

struct access_policy {
	char token[TOKEN_LENGTH_MAX + 1];       /* empty: none */
	char origins[ORIGINS_MAX][ORIGIN_SIZE]; /* as a browser sends them */
	size_t origin_count;
	enum process_data process_data;
	struct trusted_readers trusted;
	uid_t daemon_uid;
};

bool access_policy_equal(const struct access_policy *a, const struct access_policy *b);

/* What a request came with. A header that it lacks is NULL. */
struct credentials {
	enum api_channel channel;
	const char *host, *origin, *authorization;
	bool wants_page; /* one of the dashboard's own files, which hold no data */
};

enum access_decision {
	ACCESS_GRANTED,
	ACCESS_FOREIGN_HOST,
	ACCESS_FOREIGN_ORIGIN,
	ACCESS_NO_TOKEN,
	ACCESS_WRONG_TOKEN,
};

enum access_decision access_check(const struct access_policy *policy,
				  const struct credentials *request);

/*
 * For 'gpactl web', which listens on loopback and acts. `site` is the header Sec-Fetch-Site. The
 * guess is right if it is the secret, which is an array as long as a policy's token.
 */
enum access_decision access_check_browser(const struct credentials *request, const char *site,
					  const char *secret, const char *guess);

/* Whether the policy names it, so that its pages may read replies. NULL is not named. */
bool access_names_origin(const struct access_policy *policy, const char *origin);

/* Whether a listener on this channel may be opened. */
bool access_may_listen(const struct access_policy *policy, enum api_channel channel);

/* How much of a process a reader gets. Each level includes those before it. */
enum visibility {
	VISIBLE_NOTHING,
	VISIBLE_SUMMARY, /* what ps and nvidia-smi show: who it is, and its use of CPU and GPUs */
	VISIBLE_DETAILS, /* frames, hitches, regions, ioctls, and its command line after its exit */
};

struct viewer {
	uid_t uid; /* the owner whose processes it sees in detail; UID_UNKNOWN for none */
	enum visibility others;
	uid_t reader_uid; /* who it is, which no setting changes */
	bool is_root;
};

/* For a reader whom access_check() has let in. */
struct viewer access_viewer(const struct access_policy *policy, const struct reader *reader,
			    struct hidepid hidepid);
bool access_may_see(const struct viewer *viewer, uid_t owner, enum visibility wanted);

/* Stacks and paths are for the owner and root alone, whoever else may see the details. */
bool access_may_see_stacks(const struct viewer *viewer, uid_t owner);

bool access_may_act(uid_t peer, uid_t owner);
