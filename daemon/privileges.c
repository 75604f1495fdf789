/* Reads, suspends and drops Linux capabilities. */
#include "daemon/privileges.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "common/util/macros.h"

struct capabilities {
	uint64_t effective, permitted;
};

static struct capabilities current(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	syscall(SYS_capget, &header, sets);
	return (struct capabilities){ (uint64_t)sets[1].effective << 32 | sets[0].effective,
				      (uint64_t)sets[1].permitted << 32 | sets[0].permitted };
}

/* This empties the inheritable set, and with it the ambient one. */
static int change(uint64_t effective, uint64_t permitted)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(sets); i++) {
		sets[i].effective = (uint32_t)(effective >> 32 * i);
		sets[i].permitted = (uint32_t)(permitted >> 32 * i);
	}
	return syscall(SYS_capset, &header, sets) < 0 ? negative_errno() : 0;
}

void privileges_suspend(void)
{
	if (geteuid() != 0)
		change(0, current().permitted);
}

void privileges_resume(void)
{
	uint64_t permitted = current().permitted;

	if (geteuid() != 0)
		change(permitted, permitted);
}

int privileges_try(uint64_t mask, int (*trial)(void *userdata), void *userdata)
{
	struct capabilities before = current();
	int r = change(mask & before.effective, before.permitted);

	if (r >= 0)
		r = trial(userdata);
	change(before.effective, before.permitted);
	return r;
}

int privileges_drop(uint64_t kept)
{
	/* It ends past the kernel's last capability, or at once without CAP_SETPCAP. */
	for (unsigned long capability = 0; prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) == 0;)
		capability++;
	/* Without no_new_privs, root could get them back from an exec. */
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return negative_errno();
	kept &= current().effective;
	return change(kept, kept);
}

bool privileges_have(int capability)
{
	return current().effective & CAPABILITY(capability);
}
