/*
 * The kernel fields that the probes read. libbpf finds their offsets in the running kernel's
 * BTF, so the build needs no vmlinux.h, and no BTF on the build machine.
 */
#pragma once

#include <linux/types.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct inode {
	unsigned short i_mode;
	__u32 i_rdev;
};

struct qstr {
	const unsigned char *name;
};

struct dentry {
	struct qstr d_name;
};

struct path___kernel {
	struct dentry *dentry;
};

struct file {
	struct path___kernel f_path;
	struct inode *f_inode;
};

struct ns_common {
	unsigned int inum;
};

struct pid_namespace {
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct sched_entity {
	__u64 sum_exec_runtime;
};

struct sched_info {
	unsigned long long run_delay;
};

struct task_io_accounting {
	__u64 read_bytes;
};

/* libbpf ignores what follows three underscores, so a kernel matches one of these. */
struct pt_regs___x86 {
	unsigned long di, si, dx, cx, sp, orig_ax;
};

struct pt_regs___arm64 {
	__u64 regs[31];
	int syscallno;
};

struct list_head {
	struct list_head *next;
};

struct signal_struct {
	struct list_head thread_head;
};

struct poll_table_struct {
	void *_qproc; /* NOLINT(bugprone-reserved-identifier) */
};

struct task_struct {
	unsigned int __state; /* NOLINT(bugprone-reserved-identifier) */
	unsigned int flags;
	void *stack;
	struct signal_struct *signal;
	struct list_head thread_node;
	struct sched_entity se;
	struct sched_info sched_info;
	struct task_io_accounting ioac;
	unsigned long maj_flt, nvcsw;
	int pid, tgid;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	__u64 start_boottime;
	char comm[16];
};

struct module {
	char name[56];
};

struct kallsym_iter {
	unsigned long value;
	char type;
	char name[512], module_name[56];
};

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__ksym {
	struct bpf_iter_meta *meta;
	struct kallsym_iter *ksym;
};

struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};

struct bpf_iter__task_file {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
	__u32 fd;
	struct file *file;
};

#pragma clang attribute pop
