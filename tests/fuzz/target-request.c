/*
 * Fuzzes a request, as libmicrohttpd has parsed it, against a store with two users' programs.
 *
 *   loopback token owner origins uid=1000     the channel, the settings and the peer, in any order
 *   /v1/hitches?pid=42&all=1
 *   Host: localhost                           and Origin and Authorization, if any
 */
#include <regex.h>
#include <string.h>

#include "api/prometheus/metrics.h"
#include "api/routes/routes.h"
#include "api/server/guard.h"
#include "common/util/text.h"
#include "daemon/frames/frame-log.h"
#include "daemon/frames/join.h"
#include "tests/fuzz/history.h"
#include "tests/fuzz/machine.h"

#define TOKEN "0123456789abcdef"
#define NAMED_ORIGIN "https://board.example:3000"
#define SECRET "secret"
#define SECRET_UID 2000

static void add_job_and_flip(struct job_log *log, const char *gpu, struct process_info info)
{
	struct display *display = job_log_display(log, gpu, 0);
	struct job job = {
		1, { .info = info }, job_log_ring(log, gpu, "gfx"), .end_ns = fuzz_now_ns
	};

	check(display && job.ring);
	job_log_add(log, &job);
	job_log_add_display_event(
		log, display, &(struct display_event){ display, true, .submitter = job.submitter });
}

static void add_program(struct store *store, struct process_info info)
{
	struct process *process = store_watch_process(store, &info, fuzz_now_ns);
	struct shim_frame frame = { .tid = 1, .counts.narrow = { 1 } };

	check(process);
	process->gpus.items = calloc(1, sizeof(*process->gpus.items));
	check(process->gpus.items);
	process->gpus.items[process->gpus.count++] =
		(struct process_gpu){ store->gpus[0].info.id, .values = { [USE_BUSY] = 20 } };
	text_copy(process->identity.origin.unit, sizeof(process->identity.origin.unit), info.name);
	frame_log_meet_shim(store, process);
	join_stall(store,
		   &(struct stall){ info, { .name = "DRM_IOCTL_A" }, .end_ns = fuzz_now_ns });
	add_job_and_flip(&store->jobs, store->gpus[0].info.id, info);
	while (frame.number++ < 12) {
		frame.start_ns = frame.end_ns;
		fuzz_now_ns += (frame.number > 10 ? 90 : 10) * NS_PER_MS;
		frame.swap_ns = frame.end_ns = fuzz_now_ns;
		frame_log_add(store, process, &default_hitch_rule, 1, &frame, fuzz_now_ns);
	}
}

static void fill_store(struct machine *machine)
{
	struct store *store = machine->store;

	store->gpus[store->gpu_count++] = (struct gpu){
		{ "0000:03:00.0", .card = "card1" },
		.sample = { GPU_ACTIVE, fuzz_now_ns,
			    .values = { [GPU_BUSY] = 60, [GPU_POWER] = 90 } },
	};
	add_program(store, (struct process_info){ { 42, 1 }, 1000, "game" });
	add_program(store, (struct process_info){ { 43, 1 }, SECRET_UID, SECRET });
	machine_publish(machine);
}

static bool is_safe_host(const char *host, bool has_origins)
{
	static regex_t safe, named;

	if (!safe.re_nsub)
		check(regcomp(&safe,
			      "^(([^:]*\\.)?localhost|[0-9]+(\\.[0-9]+){3}|\\[.*)(:[0-9]*)?$",
			      REG_EXTENDED | REG_ICASE) == 0 &&
		      regcomp(&named, "^board\\.example(:[0-9]*)?$", REG_EXTENDED | REG_ICASE) ==
			      0);
	return !host || regexec(&safe, host, 0, NULL, 0) == 0 ||
	       (has_origins && regexec(&named, host, 0, NULL, 0) == 0);
}

static bool is_safe_origin(const struct credentials *request, bool has_origins)
{
	const char *mark = request->origin ? strstr(request->origin, "://") : NULL;

	return !request->origin || (has_origins && strcmp(request->origin, NAMED_ORIGIN) == 0) ||
	       (mark && request->host && strcasecmp(mark + strlen("://"), request->host) == 0);
}

static void check_admitted(const struct access_policy *policy, const struct credentials *request)
{
	const char *last_word =
		request->authorization ? strrchr(request->authorization, ' ') : NULL;

	check(is_safe_origin(request, policy->origin_count));
	if (request->channel == CHANNEL_SOCKET)
		return;
	if (*policy->token || request->channel == CHANNEL_NETWORK)
		check(*policy->token && last_word && strcmp(last_word + 1, TOKEN) == 0);
	else
		check(is_safe_host(request->host, policy->origin_count));
}

static void check_error(struct reply reply)
{
	const json_t *error = json_object_get(reply.body, "error");
	const json_t *message = json_object_get(error, "message");

	check(reply.status >= 400 && reply.status <= 404);
	check(json_integer_value(json_object_get(error, "status")) == reply.status);
	check(json_string_length(message) > 0 &&
	      is_printable(json_string_value(message), json_string_length(message)));
	check_json(reply.body);
	json_decref(reply.body);
}

static void check_answer(struct reply reply, const struct request *request, bool hides_secret)
{
	static const char *const lists[] = { "frames", "hitches", "stalls", "samples" };
	const char *limit = request_text(request, "limit");
	_cleanup_free_ char *text = NULL;

	for (size_t i = 0; limit && i < ARRAY_SIZE(lists); i++)
		check(json_array_size(json_object_get(reply.body, lists[i])) <=
		      strtoull(limit, NULL, 10));
	check_json(reply.body);
	text = reply_dump(reply);
	check(text && !strstr(text, TOKEN));
	check(!hides_secret || (!strstr(text, "\"" SECRET "\"") && !strstr(text, "\"pid\":43")));
}

static void check_route(const struct request *request, bool hides_secret)
{
	_cleanup_machine_ struct machine machine;
	_cleanup_free_ char *metrics = NULL;
	struct reply reply;

	machine_init(&machine);
	fill_store(&machine);
	if (route_kind(request) == ROUTE_METRICS) {
		metrics = prometheus_text(machine.store, &request->viewer);
		check(metrics && (!hides_secret || !strstr(metrics, SECRET)));
		check_exposition(metrics);
		return;
	}
	reply = route_kind(request) == ROUTE_HISTORY ? history_reply(machine.store, request)
						     : route_request(machine.store, request);
	if (json_object_get(reply.body, "error"))
		check_error(reply);
	else
		check_answer(reply, request, hides_secret);
}

static void split_target(char *target, struct request *request)
{
	request->path = strsep(&target, "?");
	while (target && request->argument_count < ARGUMENTS_MAX) {
		char *value = strsep(&target, "&"), *name = strsep(&value, "=");

		request->arguments[request->argument_count++] = (struct argument){ name, value };
	}
}

static void read_headers(char *text, struct credentials *request)
{
	const char *line;

	while ((line = strsep(&text, "\n"))) {
		request->host = text_after(line, "Host: ") ?: request->host;
		request->origin = text_after(line, "Origin: ") ?: request->origin;
		request->authorization =
			text_after(line, "Authorization: ") ?: request->authorization;
	}
}

void fuzz_request(char *input, size_t size)
{
	const char *words = strsep(&input, "\n"), *peer = strstr(words, "uid=");
	uid_t uid = peer ? (uid_t)strtoul(peer + strlen("uid="), NULL, 10) : UID_UNKNOWN;
	struct access_policy policy = { .origins = { NAMED_ORIGIN },
					.origin_count = !!strstr(words, "origins"),
					.process_data = strstr(words, "owner") ? PROCESS_DATA_OWNER
									       : PROCESS_DATA_PS };
	struct credentials credentials = { .channel = strstr(words, "socket") ? CHANNEL_SOCKET
						      : strstr(words, "network")
							      ? CHANNEL_NETWORK
							      : CHANNEL_LOOPBACK };
	const struct reader reader = { .channel = credentials.channel, .uid = uid };
	bool is_owner = credentials.channel == CHANNEL_SOCKET && (uid == 0 || uid == SECRET_UID);
	struct request request = { .viewer =
					   access_viewer(&policy, &reader, (struct hidepid){ 0 }) };
	struct reply reply;

	if (!input)
		return;
	text_copy(policy.token, sizeof(policy.token), strstr(words, "token") ? TOKEN : "");
	split_target(strsep(&input, "\n"), &request);
	read_headers(input, &credentials);
	if (!guard_admits(&policy, &credentials, &reply)) {
		check_error(reply);
		return;
	}
	check_admitted(&policy, &credentials);
	if (route_kind(&request) != ROUTE_STREAM)
		check_route(&request, policy.process_data == PROCESS_DATA_OWNER && !is_owner);
}
