/* Tests the search for the largest set of probes that a kernel accepts. */
#include "bpf/features.h"
#include "tests/unit/support/unit.h"

#define ALL ((1U << PROBE_FEATURES) - 1)
#define ONE(feature) (1U << FEATURE_##feature)

struct kernel {
	feature_set refused, attached;
	unsigned int loads;
};

static int attach(feature_set set, void *userdata)
{
	struct kernel *kernel = userdata;

	kernel->loads++;
	kernel->attached = set & kernel->refused ? 0 : set;
	return kernel->attached ? 0 : -EINVAL;
}

static void whatever_is_refused_all_else_is_attached(void **state)
{
	for (feature_set refused = 0; refused <= ALL; refused++) {
		struct kernel kernel = { .refused = refused };
		feature_set wanted = ALL & ~refused, blamed = 0, useless = 0, found;
		int errors[PROBE_FEATURES] = { 0 };

		if (refused & ONE(IOCTLS))
			useless = ONE(COMPAT_IOCTLS);
		if (refused & ONE(STACK_NAMES))
			useless |= ONE(SLEEP_STACKS);
		wanted &= ~useless;
		if (!(wanted & ~(ONE(JOBS) | ONE(WAITERS) | ONE(VBLANKS) | ONE(FLIPS) |
				 ONE(STACK_NAMES) | ONE(SLEEP_STACKS))))
			wanted = 0;
		found = features_attach_most(ALL, attach, &kernel, errors);
		for (enum probe_feature feature = 0; feature < PROBE_FEATURES; feature++)
			blamed |= errors[feature] ? 1U << feature : 0;
		assert_int_equal(found, wanted);
		assert_int_equal(blamed, refused & ~useless);
		assert_true(!found || kernel.attached == found);
	}
}

/* Each load parses the kernel's BTF. */
static void a_realtime_kernel_costs_one_more_load(void **state)
{
	struct kernel usual = { 0 }, realtime = { .refused = ONE(SLEEP_STACKS) };
	int errors[PROBE_FEATURES] = { 0 };

	features_attach_most(ALL, attach, &usual, errors);
	features_attach_most(ALL, attach, &realtime, errors);
	assert_int_equal(usual.loads, 1);
	assert_int_equal(realtime.loads, 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(whatever_is_refused_all_else_is_attached),
		cmocka_unit_test(a_realtime_kernel_costs_one_more_load),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
