/* 'gpactl measure': turns on GPU timers and counters in a running program, and prints them. */
#include <string.h>

#include "cli/flags.h"
#include "cli/gpactl/attach.h"
#include "cli/gpactl/gpactl.h"
#include "cli/print/format.h"
#include "cli/print/output.h"
#include "cli/schedule.h"
#include "client/control/control.h"
#include "client/daemon/api.h"
#include "common/util/clock.h"
#include "common/util/log.h"

#define FIRST_RESULT_TIMEOUT_NS (5 * NS_PER_S)
#define FIRST_RESULT_POLL_NS (50 * NS_PER_MS)

static const char usage[] =
	"Usage: gpactl measure [OPTION...] PID [INTERVAL [COUNT]]\n"
	"\n"
	"Have a running OpenGL program measure its work on the GPU, and show that every\n"
	"INTERVAL seconds (1): COUNT times, or until interrupted. For as long as this\n"
	"runs, the API and gpastat's GL view have the figures too.\n"
	"\n"
	"Options:\n"
	"      --gpu-time    only the GPU time of each frame\n"
	"      --pipeline    only vertices, primitives and shader invocations\n"
	"      --time-calls  only time every GL call, so that a hitch can name any\n"
	"      --redundant   only count the state changes that change nothing\n"
	"      --json        print the process's frame figures as JSON, a line each time\n"
	"  -h, --help        show this help\n";

static const struct field {
	const char *heading, *key;
	enum metric_unit unit;
	uint32_t needs; /* enum gpu_measure */
} fields[] = {
	{ "    FPS", "fps", UNIT_FPS, 0 },
	{ "   FRAME", "frame_time_ms", UNIT_MS, 0 },
	{ "HITCHES", "hitch_count", UNIT_COUNT, MEASURE_CALLS },
	{ "GPU-TIME", "gpu_time_ms", UNIT_MS, MEASURE_TIME },
	{ " VERTICES/S", "vertices_per_s", UNIT_PER_S, MEASURE_PIPELINE },
	{ "    PRIMS/S", "primitives_per_s", UNIT_PER_S, MEASURE_PIPELINE },
	{ "V/PRIM", "vertices_per_primitive", UNIT_MEAN, MEASURE_PIPELINE },
	{ "  VS/FRAME", "per_frame.vertex_shader_invocations", UNIT_MEAN, MEASURE_PIPELINE },
	{ "  FS/FRAME", "per_frame.fragment_shader_invocations", UNIT_MEAN, MEASURE_PIPELINE },
	{ "    STATE", "per_frame.state_changes", UNIT_MEAN, MEASURE_REDUNDANT },
	{ "REDUNDANT", "per_frame.redundant_state_changes", UNIT_MEAN, MEASURE_REDUNDANT },
};

struct measuring {
	uint32_t measures;
	bool json;
	struct schedule schedule;
	struct daemon_address daemon;
	struct channel channel;
	struct client_error error;
};

/* Reports and drops the measures that the program cannot provide. Fails if none is left. */
static int drop_unsupported(struct measuring *self, const struct client_reply *reply)
{
	static const char *const names[] = {
		[MEASURE_TIME] = "GPU time",
		[MEASURE_PIPELINE] = "pipeline statistics",
	};

	for (uint32_t measure = MEASURE_TIME; measure <= MEASURE_PIPELINE; measure <<= 1) {
		if (self->measures & measure & reply->unsupported)
			log_message("no %s: the GL context of %s has no queries for that",
				    names[measure], self->channel.name);
		if (self->measures & measure & reply->in_use)
			log_message("no %s: %s uses those queries itself", names[measure],
				    self->channel.name);
	}
	self->measures &= ~(reply->unsupported | reply->in_use);
	return self->measures ? 0 : client_fail(&self->error, -EOPNOTSUPP, "nothing to measure");
}

static int switch_on(struct measuring *self, pid_t pid)
{
	struct client_reply reply = { 0 };
	int r = attach(pid, "GPU timers and counters", &self->daemon, &self->channel, &self->error);

	if (r >= 0)
		r = ask_measures(&self->channel, self->measures, &reply, &self->error);
	return r < 0 ? r : drop_unsupported(self, &reply);
}

static int fetch(struct measuring *self, json_t **ret)
{
	json_auto_t *reply = NULL;
	int r = api_getf(&(struct api_endpoint){ .socket = self->daemon.socket }, &reply,
			 &self->error, "/v1/processes/%d", self->channel.pid);

	*ret = json_deep_copy(api_lookup(reply, "process.frames"));
	/* A GPU time from the kernel's jobs is not what was asked for. */
	if (self->measures & MEASURE_TIME && api_text_is(*ret, "gpu_time_source", "jobs"))
		json_object_update_new(*ret,
				       json_pack("{sn sn}", "gpu_time_ms", "gpu_time_source"));
	return r;
}

static bool has_results(const struct measuring *self, const json_t *frames)
{
	if (self->measures == MEASURE_REDUNDANT)
		return !isnan(api_number(frames, "per_frame.redundant_state_changes"));
	if (!(self->measures & GPU_MEASURES))
		return json_is_object(frames);
	return !isnan(api_number(frames,
				 self->measures & MEASURE_TIME ? "gpu_time_ms" : "vertices_per_s"));
}

/* The GPU answers some frames late, and the daemon shows that at its next sample. */
static int fetch_first(struct measuring *self, json_t **ret)
{
	uint64_t deadline_ns = monotonic_ns() + FIRST_RESULT_TIMEOUT_NS;
	int r;

	log_hint("waiting for the first figures of %s", self->channel.name);
	while ((r = fetch(self, ret)) == 0 && !has_results(self, *ret) &&
	       monotonic_ns() < deadline_ns &&
	       channel_lasts_until(&self->channel, monotonic_ns() + FIRST_RESULT_POLL_NS))
		json_decref(take_ptr(*ret));
	return r;
}

/* Prints the headings if `frames` is NULL. */
static void print_line(const struct measuring *self, const json_t *frames)
{
	for (const struct field *f = fields; f < fields + ARRAY_SIZE(fields); f++) {
		struct cell cell = format_at(frames, f->key, f->unit);

		if (!(f->needs & ~self->measures))
			printf("%s%*s", f == fields ? "" : " ", (int)strlen(f->heading),
			       frames ? cell.text : f->heading);
	}
	putchar('\n');
}

static void introduce(const struct measuring *self, const json_t *frames)
{
	if (self->measures & MEASURE_TIME && json_is_true(api_lookup(frames, "software")))
		log_message("%s is a software renderer, whose timers miss part of its work",
			    api_text(frames, "renderer", "this"));
	if (!self->json)
		print_line(self, NULL);
}

static int report(struct measuring *self)
{
	for (uint64_t i = 0; !self->schedule.count || i < self->schedule.count; i++) {
		json_auto_t *frames = NULL;
		int r;

		if (i > 0 && !channel_lasts_until(&self->channel,
						  monotonic_ns() + self->schedule.interval_ns)) {
			log_message("%s has ended, or closed its descriptors", self->channel.name);
			break;
		}
		r = i == 0 ? fetch_first(self, &frames) : fetch(self, &frames);
		if (r < 0)
			return r;
		if (i == 0)
			introduce(self, frames);
		if (self->json)
			print_json(frames);
		else
			print_line(self, frames);
		if (fflush(stdout) != 0)
			return client_fail(&self->error, -EIO, "cannot write the output: %s",
					   strerror(errno));
	}
	return 0;
}

int command_measure(int argc, char **argv)
{
	struct measuring self = { .schedule.interval_ns = NS_PER_S, .channel.fd = -1 };
	const struct flag flags[] = {
		{ "gpu-time", .bits = &self.measures, .bit = MEASURE_TIME },
		{ "pipeline", .bits = &self.measures, .bit = MEASURE_PIPELINE },
		{ "time-calls", .bits = &self.measures, .bit = MEASURE_CALLS },
		{ "redundant", .bits = &self.measures, .bit = MEASURE_REDUNDANT },
		{ "json", .on = &self.json },
		{ 0 },
	};
	int status = parse_flags(argc, argv, usage, flags), r;
	pid_t pid;

	if (status != FLAGS_TAKEN)
		return status;
	if (!parse_pid("measure", argv[optind], &pid) ||
	    schedule_parse(argc - optind - 1, argv + optind + 1, &self.schedule) != 0)
		return EXIT_USAGE;
	if (!self.measures)
		self.measures = GPU_MEASURES;

	r = switch_on(&self, pid);
	if (r >= 0)
		r = report(&self);
	return detach(&self.channel, r, &self.error);
}
