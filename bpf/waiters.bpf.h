/*
 * Finds the drawing threads that are blocked on a lock while another thread of their process
 * stalls. A probe on wake-ups would say more, but every program on the machine would pay for it.
 */
#pragma once

#include "bpf/process.bpf.h"

#define THREADS_SEARCHED_MAX 512

/* In the ABI of the other word size, these numbers name calls that never block. */
#define FUTEX_X86_64 202
#define FUTEX_ARM64 98
#define FUTEX_32_BIT 240
#define FUTEX_TIME64 422
#define FUTEX_WAITV 449

const volatile bool finds_waiters __weak; /* NOLINT(misc-definitions-in-headers) */

/* The daemon fills this in, by pid. NOLINTNEXTLINE(misc-definitions-in-headers) */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, DRAWING_PROCESSES_MAX);
	__type(key, __u32);
	__type(value, struct thread_list);
} drawing __weak SEC(".maps");

struct waiter_search {
	struct list_head *head, *at;
	__u64 registers_offset; /* in any task's kernel stack */
	struct thread_list wanted, found;
};

static __always_inline bool is_in_futex(void *registers)
{
	struct pt_regs___x86 *x86 = registers;
	struct pt_regs___arm64 *arm64 = registers;
	long number = -1, native = FUTEX_X86_64;

	if (bpf_core_field_exists(x86->orig_ax)) {
		number = (long)BPF_CORE_READ(x86, orig_ax);
	} else if (bpf_core_field_exists(arm64->syscallno)) {
		number = BPF_CORE_READ(arm64, syscallno);
		native = FUTEX_ARM64;
	}
	return number == native || number == FUTEX_32_BIT || number == FUTEX_TIME64 ||
	       number == FUTEX_WAITV;
}

/* Returns whether the search can end. */
VERIFIED_ONCE int check_thread(struct waiter_search *search, __u64 address)
{
	struct task_struct *task = (void *)address;
	__u32 own_tid = tid_in_own_namespace(task), left = 0;

	if (!search)
		return true;
	for (int i = 0; i < DRAWING_THREADS_MAX; i++) {
		if (search->wanted.own_tids[i] == own_tid) {
			search->wanted.own_tids[i] = 0;
			if (BPF_CORE_READ(task, __state) != 0 &&
			    is_in_futex(BPF_CORE_READ(task, stack) + search->registers_offset))
				search->found.own_tids[i] = own_tid;
		}
		left |= search->wanted.own_tids[i];
	}
	return left == 0;
}

static long check_next_thread(__u32 unused, struct waiter_search *search)
{
	struct list_head *at = search->at;

	at = search->at = BPF_CORE_READ(at, next);
	if (!at || at == search->head)
		return 1;
	return check_thread(search, (__u64)at - bpf_core_field_offset(struct task_struct,
								      thread_node)) != 0;
}

static __always_inline bool is_listed(const struct thread_list *list, __u32 own_tid)
{
	for (int i = 0; i < DRAWING_THREADS_MAX; i++)
		if (list->own_tids[i] == own_tid)
			return true;
	return false;
}

/* Returns whether there are any. */
VERIFIED_ONCE int find_waiters(__u32 pid, __u32 own_tid, struct thread_list *ret)
{
	const struct thread_list *known = bpf_map_lookup_elem(&drawing, &pid);
	struct task_struct *task = bpf_get_current_task_btf();
	struct waiter_search search = { 0 };
	__u32 any = 0;
	long registers;

	/* A kernel that refuses this code would check it, even if nothing called it. */
	if (!finds_waiters || !ret || !known ||
	    (known->own_tids[0] == own_tid && !known->own_tids[1]))
		return false;
	search.wanted = *known;
	search.head = search.at = (void *)BPF_CORE_READ(task, signal) +
				  bpf_core_field_offset(struct signal_struct, thread_head);
	/* The verifier allows no arithmetic on this pointer, but does on a copy. */
	registers = bpf_task_pt_regs(task);
	bpf_probe_read_kernel(&search.registers_offset, sizeof(registers), &registers);
	search.registers_offset -= (__u64)BPF_CORE_READ(task, stack);
	bpf_loop(THREADS_SEARCHED_MAX, check_next_thread, &search, 0);
	*ret = search.found;
	for (int i = 0; i < DRAWING_THREADS_MAX; i++)
		any |= search.found.own_tids[i];
	return any != 0;
}
