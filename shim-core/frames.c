/* Tracks each window's frame number and times, and completes a frame's record. */
#include "shim-core/frames.h"

#include "shim-core/backlog.h"
#include "shim-core/link.h"
#include "shim-core/shim.h"
#include "shim-core/usage.h"

static struct drawn_window {
	_Atomic uint64_t surface;
	_Atomic uint64_t end_ns; /* of its last frame */
	atomic_flag busy;        /* a try-lock for the rest */
	_Atomic uint32_t id;
	uint32_t tid;
	uint64_t frames;
	struct usage_reading usage; /* of that thread, as the last frame ended */
} windows[SHIM_WINDOWS_MAX];

/* Entries are taken from the front, so a program with one window touches only the first. */
static SWAP_DATA _Atomic uint32_t windows_used;
static _Atomic uint32_t last_window_id;
static _Atomic bool has_seen_swap;

_Thread_local struct core_thread core_thread;
static _Thread_local struct usage_reading last_turn; /* as the thread last ended a frame itself */

static void forget_parent(void)
{
	KEEP_ERRNO_IN_SCOPE;

	for (struct drawn_window *window = windows; window < windows + windows_used; window++)
		*window = (struct drawn_window){ 0 };
	windows_used = last_window_id = 0;
	has_seen_swap = false;
	core_thread.tid = 0;
	last_turn = (struct usage_reading){ 0 };
	usage_forget();
	backlog_clear();
	link_forget();
}

AFTER_FORK(forget_parent)

/* The id of a thread's CPU clock holds the thread's, and libc knows it without a system call. */
uint32_t own_thread_id(void)
{
	clockid_t clock;

	if (!core_thread.tid && pthread_getcpuclockid(pthread_self(), &clock) == 0)
		core_thread.tid = ~(uint32_t)clock >> 3;
	return core_thread.tid;
}

/* Returns the surface's entry, a free one, or else the one to evict: see WINDOW_IDLE_NS. */
static SWAP_CODE struct drawn_window *find_window(uint64_t surface, uint64_t now_ns)
{
	struct drawn_window *oldest = windows, *newest = windows, *end = windows + windows_used;

	for (struct drawn_window *window = windows; window < end; window++) {
		if (window->surface == surface)
			return window;
		if (window->end_ns < oldest->end_ns)
			oldest = window;
		if (window->id > newest->id)
			newest = window;
	}
	if (!oldest->end_ns)
		return oldest;
	if (end < windows + SHIM_WINDOWS_MAX)
		return end;
	return oldest->end_ns + WINDOW_IDLE_NS <= now_ns ? oldest : newest;
}

bool has_swapped(void)
{
	return has_seen_swap;
}

/*
 * A program that ends each frame and then swaps has had its first recorded as a loop's. The swap
 * takes that window over, and its record repeats the number, so the daemon drops it.
 */
static RARE_CODE bool takes_over_loop(const struct swap *swap)
{
	bool takes_over;

	if (!IS_SWAP(swap->call) || atomic_exchange(&has_seen_swap, true) || last_window_id != 1 ||
	    !try_claim(&windows->busy))
		return false;
	takes_over = windows->surface == FIRST_LOOP && windows->frames == 1;
	if (takes_over) {
		windows->surface = swap->surface;
		windows->frames = 0;
	}
	unclaim(&windows->busy);
	return takes_over;
}

static struct drawn_window *claim_window(const struct swap *swap, uint64_t now_ns)
{
	uint64_t surface = swap->surface;

	/* Two threads with new surfaces can pick the same entry. The loser looks again. */
	for (int tries = 0; tries < 64; tries++) {
		struct drawn_window *window = find_window(surface, now_ns);

		if (!try_claim(&window->busy))
			continue;
		if (window->surface == surface)
			return window;
		if (!takes_over_loop(swap) && find_window(surface, now_ns) == window) {
			window->end_ns = now_ns;
			window->surface = surface;
			window->id = ++last_window_id;
			window->frames = 0;
			/* Only one thread at a time can hold the first unused entry. */
			if (window == windows + windows_used)
				windows_used++;
			return window;
		}
		unclaim(&window->busy);
	}
	return NULL;
}

/*
 * Threads can take turns at a loop. What this one has used since its last turn, or since it
 * started, is taken to lie in this frame, provided that it fits.
 */
static RARE_CODE void add_usage_of_turn(struct shim_frame *frame)
{
	struct usage_reading from = last_turn;
	struct thread_usage usage;

	from.has_cpu_wait |= !from.time_ns;
	from.time_ns = frame->start_ns;
	usage = usage_between(&from, usage_latest());
	if (usage.cpu_us <= usage.span_us)
		frame->usage = usage;
}

static bool record(const struct swap *swap, uint64_t end_ns, struct shim_frame *frame,
		   before_frame_fn *before)
{
	const struct usage_reading *usage = usage_latest();
	struct drawn_window *window = claim_window(swap, end_ns);

	if (!window)
		return false;
	frame->header = RECORD_HEADER(RECORD_FRAME, *frame);
	frame->swap_ns = swap->called_ns;
	frame->end_ns = end_ns;
	frame->tid = own_thread_id();
	frame->call = swap->call;
	frame->window = window->id;
	frame->number = ++window->frames;
	if (frame->number > 1) {
		/* Two threads can swap one window at once. */
		frame->start_ns = window->end_ns;
		frame->swap_ns = MAX(frame->swap_ns, frame->start_ns);
		frame->end_ns = MAX(end_ns, frame->swap_ns);
		if (window->tid == frame->tid && usage->time_ns == swap->called_ns)
			frame->usage = usage_between(&window->usage, usage);
		else if (!IS_SWAP(swap->call) && usage->time_ns == swap->called_ns)
			add_usage_of_turn(frame);
	}
	if (!IS_SWAP(swap->call))
		last_turn = *usage;
	usage_renew(USAGE_AFTER_SWAP, end_ns);
	window->usage = *usage;
	window->tid = frame->tid;
	atomic_store_explicit(&window->end_ns, frame->end_ns, memory_order_relaxed);
	if (before)
		before(frame);
	backlog_add(frame);
	unclaim(&window->busy);
	return true;
}

SWAP_CODE struct swap swap_begin(enum swap_call call, uint64_t surface)
{
	KEEP_ERRNO_IN_SCOPE;
	struct swap swap = { .call = call, .surface = surface };

	link_start();
	swap.called_ns = monotonic_ns();
	usage_renew(USAGE_BEFORE_SWAP, swap.called_ns);
	return swap;
}

SWAP_CODE void swap_end(const struct swap *swap, struct shim_frame *frame, before_frame_fn *before)
{
	KEEP_ERRNO_IN_SCOPE;
	uint64_t now_ns = IS_SWAP(swap->call) ? monotonic_ns() : swap->called_ns;

	if (swap->surface && record(swap, now_ns, frame, before))
		link_send(now_ns);
}

void surface_forget(uint64_t surface)
{
	struct drawn_window *window = find_window(surface, 0);

	if (!try_claim(&window->busy))
		return;
	if (window->surface == surface)
		window->surface = window->end_ns = 0;
	unclaim(&window->busy);
}
