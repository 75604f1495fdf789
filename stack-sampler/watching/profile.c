/* Times the rounds of a profile, and hands its samples on in parts so that they take little memory.
 */
#include "stack-sampler/watching/profile.h"

#include <sys/socket.h>

#include "stack-sampler/reports/worker.h"
#include "stack-sampler/sampling/rounds.h"
#include "stack-sampler/watching/pace.h"

#define PART_ROUNDS 64
#define REQUEST_TIMEOUT_NS (5 * NS_PER_S)

struct cpu_profile *cpu_profile_new(int client, struct sampled_process *process, pid_t tid)
{
	struct cpu_profile *profile = malloc(sizeof(*profile));

	if (!profile) {
		close(client);
		return NULL;
	}
	*profile = (struct cpu_profile){ client, sampled_process_ref(process), tid,
					 .next_ns = monotonic_ns() };
	return profile;
}

static void end_part(struct cpu_profile *profile)
{
	uint64_t end_ns = monotonic_ns();

	if (!profile->set)
		return;
	sample_set_finish(profile->set);
	worker_report_profile(profile->client, profile->set, end_ns);
	sample_set_unref(take_ptr(profile->set));
}

void cpu_profile_free(struct cpu_profile *profile)
{
	end_part(profile);
	sampled_process_unref(profile->process);
	close(profile->client);
	free(profile);
}

/* A client ends a profile early by shutting down its side. */
static bool read_client(struct cpu_profile *profile, uint64_t now_ns)
{
	struct profile_request request;
	ssize_t length = recv(profile->client, &request, sizeof(request), MSG_DONTWAIT);

	if (length < 0 && errno == EAGAIN)
		return profile->end_ns || now_ns < profile->next_ns + REQUEST_TIMEOUT_NS;
	if (length != sizeof(request) || request.magic != STACKS_MAGIC || profile->end_ns)
		return false;
	profile->end_ns = now_ns + MIN(request.duration_ns, PROFILE_DURATION_MAX_S * NS_PER_S);
	return true;
}

uint64_t cpu_profile_advance(struct cpu_profile *profile)
{
	uint64_t now_ns = monotonic_ns();

	if (now_ns < profile->next_ns)
		return profile->next_ns;
	if (!read_client(profile, now_ns) || (profile->end_ns && now_ns >= profile->end_ns))
		return 0;
	if (!profile->end_ns)
		return now_ns + PROFILE_GAP_NS;
	if (profile->set && profile->set->rounds == PART_ROUNDS)
		end_part(profile);
	if (!profile->set && !sampled_process_has_ended(profile->process))
		profile->set = sample_set_new(profile->process, profile->tid, now_ns);
	if (!profile->set)
		return 0;
	sample_for_profile(profile->set);
	return profile->next_ns = monotonic_ns() + with_jitter(PROFILE_GAP_NS);
}
