/* Hands out an engine's time. Work begins when the work before it was due, so lateness never adds
 * up. */
#include "tests/test-gpu/engine.h"

#include "tests/test-gpu/compat.h"

static struct engine_work *running(struct engine_queue *queue)
{
	return list_first_entry_or_null(&queue->work, struct engine_work, node);
}

static void finish(struct engine_queue *queue, struct engine_work *work)
{
	/* Once it has signalled, the scheduler may free the job on another CPU. */
	struct dma_fence *fence = dma_fence_get(work->fence);

	list_del(&work->node);
	if (list_empty(&queue->work))
		list_del(&queue->node);
	dma_fence_signal(fence);
	dma_fence_put(fence);
}

/* Runs the engine up to now, and sets the timer for the next end. The caller holds the lock. */
static void advance(struct engine *engine, ktime_t now)
{
	while (!list_empty(&engine->busy_queues)) {
		s64 shortest_ns = WORK_ENDLESS, shares = 0, step_ns;
		struct engine_queue *queue, *next;

		list_for_each_entry(queue, &engine->busy_queues, node) {
			shortest_ns = min(shortest_ns, running(queue)->left_ns);
			shares++;
		}
		step_ns = min(shortest_ns, (now - engine->accounted) / shares);
		engine->accounted += step_ns * shares;
		list_for_each_entry_safe(queue, next, &engine->busy_queues, node) {
			struct engine_work *work = running(queue);

			*work->busy_ns += step_ns;
			if (work->left_ns != WORK_ENDLESS)
				work->left_ns -= step_ns;
			if (work->left_ns == 0)
				finish(queue, work);
		}
		if (step_ns == shortest_ns)
			continue;
		if (shortest_ns != WORK_ENDLESS)
			hrtimer_start(&engine->timer,
				      engine->accounted + (shortest_ns - step_ns) * shares,
				      HRTIMER_MODE_ABS);
		return;
	}
	engine->accounted = now;
}

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	struct engine *engine = container_of(timer, struct engine, timer);
	unsigned long flags;

	spin_lock_irqsave(&engine->lock, flags);
	advance(engine, ktime_get());
	spin_unlock_irqrestore(&engine->lock, flags);
	return HRTIMER_NORESTART;
}

void engine_init(struct engine *engine)
{
	spin_lock_init(&engine->lock);
	INIT_LIST_HEAD(&engine->busy_queues);
	hrtimer_setup(&engine->timer, on_timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
}

void engine_fini(struct engine *engine)
{
	hrtimer_cancel(&engine->timer);
}

void engine_queue_init(struct engine_queue *queue, struct engine *engine)
{
	queue->engine = engine;
	INIT_LIST_HEAD(&queue->work);
}

static ktime_t lock_and_advance(struct engine *engine)
{
	ktime_t now;

	spin_lock_irq(&engine->lock);
	now = ktime_get();
	advance(engine, now);
	return now;
}

void engine_push(struct engine_queue *queue, struct engine_work *work)
{
	struct engine *engine = queue->engine;
	ktime_t now = lock_and_advance(engine);

	if (list_empty(&queue->work))
		list_add_tail(&queue->node, &engine->busy_queues);
	list_add_tail(&work->node, &queue->work);
	advance(engine, now);
	spin_unlock_irq(&engine->lock);
}

void engine_reset(struct engine_queue *queue, struct engine_work *work)
{
	ktime_t now = lock_and_advance(queue->engine);

	if (running(queue) == work) {
		dma_fence_set_error(work->fence, -ETIME);
		finish(queue, work);
		advance(queue->engine, now);
	}
	spin_unlock_irq(&queue->engine->lock);
}

u64 engine_busy_ns(struct engine *engine, const u64 *busy_ns)
{
	u64 sum_ns;

	lock_and_advance(engine);
	sum_ns = *busy_ns;
	spin_unlock_irq(&engine->lock);
	return sum_ns;
}
