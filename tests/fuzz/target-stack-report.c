/* A report of a stack sampler, which any local user can send to the daemon. */
#include "client/lookup.h"
#include "client/report/cpu-profile.h"
#include "common/model/stack-report.h"
#include "tests/fuzz/fuzz.h"

void fuzz_stack_report(char *input, size_t size)
{
	_cleanup_(cpu_tally_done) struct cpu_tally tally = { 0 };
	struct stack_report *report = (void *)input;
	json_auto_t *hitch = json_object(), *threads = NULL;

	if (!stack_report_accept(report, size))
		return;
	stack_report_add_keys(hitch, report, NO_STACK_OFF);
	check_json(hitch);
	check(json_is_array(api_lookup(hitch, "stack")) !=
	      json_is_object(api_lookup(hitch, "no_stack")));
	check(!(api_number(hitch, "stack_percent") > 100));
	check(cpu_tally_add(&tally, report) == 0);
	threads = cpu_tally_threads(&tally);
	check_json(threads);
}
