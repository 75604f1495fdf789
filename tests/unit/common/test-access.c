/* Who may read the API, and how much of a process each reader sees. */
#include <string.h>

#include "api/routes/health.h"
#include "api/routes/hitch.h"
#include "common/util/address.h"
#include "daemon/settings.h"
#include "tests/unit/support/unit.h"

#define TOKEN "0123456789abcdef"

static struct settings settings;

static bool set(const char *name, const char *value)
{
	return setting_parse(&setting_table[setting_find(name)], value, &settings);
}

static int reset(void **state)
{
	settings_init(&settings);
	return 0;
}

static enum access_decision judge(enum api_channel channel, const char *host, const char *origin,
				  const char *authorization)
{
	return access_check(&settings.access,
			    &(struct credentials){ channel, host, origin, authorization, false });
}

static void only_names_that_cannot_be_rebound_are_ours(void **state)
{
	static const char *const ours[] = { NULL,           "localhost",      "LOCALHOST:7472",
					    "127.0.0.1:80", "[::1]:7472",     "a.localhost",
					    "10.1.2.3",     "Proxy.example:1" };
	static const char *const foreign[] = { "",
					       "evil.example",
					       "localhost.evil.example",
					       "127.0.0.1.evil.example:7472",
					       "evillocalhost",
					       "localhost:80@evil.example",
					       "[::1].evil.example",
					       "[::1",
					       "proxy.example.evil.example" };

	assert_true(set("allow-origin", "https://proxy.example"));
	for (size_t i = 0; i < ARRAY_SIZE(ours); i++)
		assert_int_equal(judge(CHANNEL_LOOPBACK, ours[i], NULL, NULL), ACCESS_GRANTED);
	for (size_t i = 0; i < ARRAY_SIZE(foreign); i++)
		assert_int_equal(judge(CHANNEL_LOOPBACK, foreign[i], NULL, NULL),
				 ACCESS_FOREIGN_HOST);
}

static void an_origin_must_match_in_scheme_host_and_port(void **state)
{
	static const char *const foreign[] = { "null",
					       "",
					       "http://a.example",
					       "https://a.example:444",
					       "https://a.example.evil.example",
					       "http://localhost",
					       "http://localhost:7473" };

	assert_true(set("allow-origin", "HTTPS://A.example:443/"));
	assert_int_equal(judge(CHANNEL_LOOPBACK, "localhost", "https://a.example", NULL),
			 ACCESS_GRANTED);
	for (size_t i = 0; i < ARRAY_SIZE(foreign); i++)
		assert_int_equal(judge(CHANNEL_LOOPBACK, "localhost:7472", foreign[i], NULL),
				 ACCESS_FOREIGN_ORIGIN);
	assert_int_equal(judge(CHANNEL_LOOPBACK, "evil.example", "http://evil.example", NULL),
			 ACCESS_FOREIGN_HOST);
}

static void only_the_whole_token_opens_the_network(void **state)
{
	assert_int_equal(judge(CHANNEL_NETWORK, "localhost", NULL, NULL), ACCESS_NO_TOKEN);
	assert_int_equal(judge(CHANNEL_NETWORK, "localhost", NULL, "Bearer "), ACCESS_WRONG_TOKEN);
	strcpy(settings.access.token, TOKEN);
	assert_int_equal(judge(CHANNEL_NETWORK, "a", NULL, "bearer  " TOKEN), ACCESS_GRANTED);
	assert_int_equal(judge(CHANNEL_NETWORK, "a", NULL, "Bearer " TOKEN "0"),
			 ACCESS_WRONG_TOKEN);
	assert_int_equal(judge(CHANNEL_NETWORK, "a", NULL, "Bearer 01234"), ACCESS_WRONG_TOKEN);
	assert_int_equal(judge(CHANNEL_LOOPBACK, "localhost", NULL, "Basic " TOKEN),
			 ACCESS_NO_TOKEN);
	assert_int_equal(judge(CHANNEL_SOCKET, "a", NULL, NULL), ACCESS_GRANTED);
}

static void an_address_is_loopback_in_any_spelling(void **state)
{
	static const struct {
		const char *address;
		enum api_channel channel;
	} cases[] = {
		{ "127.9.9.9:1", CHANNEL_LOOPBACK },          { "[0:0::1]:1", CHANNEL_LOOPBACK },
		{ "[::ffff:127.0.0.1]:1", CHANNEL_LOOPBACK }, { "[::]:1", CHANNEL_NETWORK },
		{ "[::ffff:10.0.0.1]:1", CHANNEL_NETWORK },   { "0:1", CHANNEL_NETWORK },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_true(set("listen", cases[i].address));
		assert_int_equal(address_channel(settings.listen), cases[i].channel);
	}
}

static const struct hidepid open_proc = { false, GID_NONE }, hidden_proc = { true, 7 };

static struct viewer viewer_for(enum api_channel channel, uid_t uid, gid_t group,
				struct hidepid proc)
{
	return access_viewer(&settings.access,
			     &(struct reader){ channel, uid, &group, channel == CHANNEL_SOCKET },
			     proc);
}

static void an_unknown_owner_is_nobodys(void **state)
{
	struct viewer viewer = viewer_for(CHANNEL_NETWORK, UID_UNKNOWN, 0, hidden_proc);

	assert_false(access_may_see(&viewer, UID_UNKNOWN, VISIBLE_SUMMARY));
	assert_false(access_may_act(UID_UNKNOWN, UID_UNKNOWN));
	assert_true(access_may_act(0, UID_UNKNOWN));
}

static void each_reader_sees_what_the_settings_give_it(void **state)
{
	static const struct {
		const char *process_data, *trusted;
		enum api_channel channel;
		uid_t uid;
		gid_t group;
		enum visibility plain, under_hidepid;
	} cases[] = {
		{ "ps", "none", CHANNEL_SOCKET, 0, 0, VISIBLE_DETAILS, VISIBLE_DETAILS },
		{ "ps", "none", CHANNEL_LOOPBACK, 0, 0, VISIBLE_SUMMARY, VISIBLE_NOTHING },
		{ "ps", "none", CHANNEL_SOCKET, 5, 5, VISIBLE_SUMMARY, VISIBLE_NOTHING },
		{ "ps", "none", CHANNEL_SOCKET, 5, 7, VISIBLE_SUMMARY, VISIBLE_SUMMARY },
		{ "ps", "none", CHANNEL_SOCKET, 9, 5, VISIBLE_DETAILS, VISIBLE_DETAILS },
		{ "ps", "@6 root", CHANNEL_SOCKET, 6, 5, VISIBLE_SUMMARY, VISIBLE_NOTHING },
		{ "ps", "@6 root", CHANNEL_SOCKET, 5, 6, VISIBLE_DETAILS, VISIBLE_DETAILS },
		{ "ps", "@6,root", CHANNEL_LOOPBACK, 0, 0, VISIBLE_DETAILS, VISIBLE_DETAILS },
		{ "ps", "token", CHANNEL_LOOPBACK, 5, 5, VISIBLE_SUMMARY, VISIBLE_NOTHING },
		{ "owner", "none", CHANNEL_SOCKET, 5, 7, VISIBLE_NOTHING, VISIBLE_NOTHING },
		{ "owner", "5", CHANNEL_LOOPBACK, 5, 5, VISIBLE_DETAILS, VISIBLE_DETAILS },
		{ "everyone", "", CHANNEL_NETWORK, 5, 5, VISIBLE_DETAILS, VISIBLE_DETAILS },
	};

	settings.access.daemon_uid = 9;
	for (__typeof__(*cases) *c = cases; c < cases + ARRAY_SIZE(cases); c++) {
		assert_true(set("process-data", c->process_data) &&
			    set("trusted-readers", c->trusted));
		assert_int_equal(viewer_for(c->channel, c->uid, c->group, open_proc).others,
				 c->plain);
		assert_int_equal(viewer_for(c->channel, c->uid, c->group, hidden_proc).others,
				 c->under_hidepid);
	}
}

static void stacks_are_for_the_owner_and_root_whatever_the_settings(void **state)
{
	static const struct {
		enum api_channel channel;
		uid_t uid;
		bool sees;
	} cases[] = { { CHANNEL_SOCKET, 0, true },    { CHANNEL_SOCKET, 5, true },
		      { CHANNEL_LOOPBACK, 5, true },  { CHANNEL_SOCKET, 6, false },
		      { CHANNEL_LOOPBACK, 0, false }, { CHANNEL_NETWORK, UID_UNKNOWN, false } };

	assert_true(set("process-data", "everyone") && set("trusted-readers", "6, root"));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct viewer viewer = viewer_for(cases[i].channel, cases[i].uid, 5, open_proc);

		assert_int_equal(access_may_see_stacks(&viewer, 5), cases[i].sees);
		assert_int_equal(access_may_see_stacks(&viewer, UID_UNKNOWN), i == 0);
	}
}

static void a_hitch_names_only_the_rivals_that_the_viewer_may_see(void **state)
{
	const struct hitch hitch = { .gpu = { .id = "a",
					      .rival_count = 2,
					      .rivals = { { 7, 1, "x", 5 }, { 8, 2, "y", 5 } } } };
	json_auto_t *object =
		hitch_json(&hitch, &(struct viewer){ .uid = 2 }, &(struct wall_clock){ 0 });
	int pid = 0;

	assert_int_equal(json_unpack(object, "{s{s{s[{si}!]}}}", "context", "gpu",
				     "other_processes", "pid", &pid),
			 0);
	assert_int_equal(pid, 8);
}

static void health_fails_only_once_sampling_has_stopped(void **state)
{
	static struct store store = { .interval_ms = 2000, .sample_ns = NS_PER_S };
	static const struct {
		uint64_t now_ms;
		unsigned int status;
		const char *word;
	} cases[] = { { 6999, 200, "ok" }, { 7001, 503, "stalled" } };

	for (size_t i = 0; i < SOURCES; i++)
		source_set_ok(&store.sources[i]);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct reply reply = health_reply(&store, MS(cases[i].now_ms));

		assert_int_equal(reply.status, cases[i].status);
		assert_string_equal(json_string_value(json_object_get(reply.body, "status")),
				    cases[i].word);
		json_decref(reply.body);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(only_names_that_cannot_be_rebound_are_ours, reset),
		cmocka_unit_test_setup(stacks_are_for_the_owner_and_root_whatever_the_settings,
				       reset),
		cmocka_unit_test_setup(an_origin_must_match_in_scheme_host_and_port, reset),
		cmocka_unit_test_setup(only_the_whole_token_opens_the_network, reset),
		cmocka_unit_test_setup(an_address_is_loopback_in_any_spelling, reset),
		cmocka_unit_test_setup(an_unknown_owner_is_nobodys, reset),
		cmocka_unit_test_setup(each_reader_sees_what_the_settings_give_it, reset),
		cmocka_unit_test(a_hitch_names_only_the_rivals_that_the_viewer_may_see),
		cmocka_unit_test(health_fails_only_once_sampling_has_stopped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
