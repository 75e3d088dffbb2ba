#include <profilefs/memory.h>
#include <profilefs/parallel.h>

#include <pthread.h>
#include <sched.h>

struct worker {
	void (*task)(void *context, size_t number);
	void *context;
	size_t number;
	const cpu_set_t *allowed;
	pthread_t thread;
	bool started;
};

size_t pfs_num_processors(void)
{
	cpu_set_t allowed;
	// It fails only where there are more processors than the set has bits.
	if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0)
		return PFS_MAX_THREADS;
	const int count = CPU_COUNT(&allowed);
	return (size_t)PFS_MIN(count, PFS_MAX_THREADS);
}

size_t pfs_num_tasks(size_t size, size_t share)
{
	if (size / share < 2)
		return 1;
	const size_t num_processors = pfs_num_processors();
	return PFS_MIN(size / share, num_processors);
}

static void *run_worker(void *argument)
{
	const struct worker *worker = argument;
	sched_setaffinity(0, sizeof(*worker->allowed), worker->allowed);
	worker->task(worker->context, worker->number);
	return NULL;
}

/** A new thread often waits behind its creator while a processor idles, so start it elsewhere. */
static void avoid_this_processor(pthread_attr_t *attributes, cpu_set_t allowed)
{
	CPU_CLR((size_t)sched_getcpu(), &allowed);
	if (CPU_COUNT(&allowed) > 0)
		pthread_attr_setaffinity_np(attributes, sizeof(allowed), &allowed);
}

void pfs_parallel(size_t num_tasks, void (*task)(void *context, size_t number), void *context)
{
	struct worker workers[PFS_MAX_THREADS];
	cpu_set_t allowed = { 0 };
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	if (num_tasks > 1 && sched_getaffinity(0, sizeof(allowed), &allowed) == 0)
		avoid_this_processor(&attributes, allowed);
	for (size_t i = 0; i < num_tasks; i++) {
		struct worker *worker = &workers[i];
		*worker = (struct worker){ task, context, i, &allowed };
		worker->started = i > 0 && pthread_create(&worker->thread, &attributes, run_worker,
							  worker) == 0;
	}
	pthread_attr_destroy(&attributes);
	for (size_t i = 0; i < num_tasks; i++) {
		if (workers[i].started)
			pthread_join(workers[i].thread, NULL);
		else
			task(context, i);
	}
}

struct sharing {
	size_t count;
	size_t num_tasks;
	pfs_share_handler *handle;
	void *context;
};

static void handle_share(void *context, size_t task)
{
	const struct sharing *job = context;
	job->handle(job->context, task, pfs_share_start(job->count, task, job->num_tasks),
		    pfs_share_start(job->count, task + 1, job->num_tasks));
}

void pfs_parallel_shares(size_t count, size_t min_share, pfs_share_handler *handle, void *context)
{
	struct sharing job = { count, pfs_num_tasks(count, min_share), handle, context };
	pfs_parallel(job.num_tasks, handle_share, &job);
}

/** Each task writes a run of the items. The first writes straight into the result. */
struct appending {
	size_t count;
	size_t num_tasks;
	pfs_item_appender *append;
	void *context;
	struct pfs_buffer parts[PFS_MAX_THREADS];
};

/** Makes room for `times` the bytes so far, if it can. Growing step by step loses huge pages. */
static void reserve_ahead(struct pfs_buffer *out, size_t times)
{
	if (!out->failed && out->size * times > out->capacity)
		pfs_vector_grow(&out->data, &out->capacity, 0, out->size * times, 1);
}

static void append_share(void *context, size_t task)
{
	enum { SAMPLED_PART = 16 };
	struct appending *job = context;
	struct pfs_buffer out = job->parts[task]; // A copy, so that tasks share no cache line.
	const size_t first = pfs_share_start(job->count, task, job->num_tasks);
	const size_t end = pfs_share_start(job->count, task + 1, job->num_tasks);
	for (size_t i = first; i < end; i++) {
		if (i > first && i - first == (end - first) / SAMPLED_PART)
			reserve_ahead(&out, (SAMPLED_PART + 2) * (task == 0 ? job->num_tasks : 1));
		job->append(job->context, task, i, &out);
	}
	job->parts[task] = out;
}

void pfs_parallel_append(size_t count, pfs_item_appender *append, void *context,
			 struct pfs_buffer *out)
{
	enum { ITEMS_PER_TASK = 1000 };
	struct appending job = {
		count, pfs_num_tasks(count, ITEMS_PER_TASK), append, context, { *out }
	};
	pfs_parallel(job.num_tasks, append_share, &job);
	*out = job.parts[0];
	for (size_t i = 1; i < job.num_tasks; i++) {
		out->failed |= job.parts[i].failed;
		pfs_buffer_append(out, job.parts[i].data, job.parts[i].size);
		pfs_buffer_deinit(&job.parts[i]);
	}
}
