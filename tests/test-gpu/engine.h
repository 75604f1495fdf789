/* The test GPU's hardware: engines on which work takes a known time, measured by an hrtimer. */
#pragma once

#include <linux/dma-fence.h>
#include <linux/hrtimer.h>

#define WORK_ENDLESS S64_MAX

struct engine {
	spinlock_t lock;
	struct hrtimer timer;
	struct list_head busy_queues;
	/* All time before this has been handed out. */
	ktime_t accounted;
};

/* A queue runs its work in order. The busy queues of an engine get equal shares of its time. */
struct engine_queue {
	struct engine *engine;
	struct list_head node, work;
};

struct engine_work {
	struct dma_fence *fence;
	struct list_head node;
	s64 left_ns;
	/* Where the time that it gets is added up. */
	u64 *busy_ns;
};

void engine_init(struct engine *engine);
void engine_fini(struct engine *engine);
void engine_queue_init(struct engine_queue *queue, struct engine *engine);

/* The work must stay until its fence has signalled. */
void engine_push(struct engine_queue *queue, struct engine_work *work);

/* Ends the work with ETIME if it is running. What is behind it goes on. */
void engine_reset(struct engine_queue *queue, struct engine_work *work);

/* Reads a sum that this engine adds to, with the part of the running work that is done. */
u64 engine_busy_ns(struct engine *engine, const u64 *busy_ns);
