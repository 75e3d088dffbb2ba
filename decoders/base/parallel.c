#include <profilefs/basics.h>
#include <profilefs/parallel.h>

#include <pthread.h>
#include <sched.h>

struct worker {
	void (*task)(void *context, size_t number);
	void *context;
	size_t number;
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
	worker->task(worker->context, worker->number);
	return NULL;
}

void pfs_parallel(size_t num_tasks, void (*task)(void *context, size_t number), void *context)
{
	struct worker workers[PFS_MAX_THREADS];
	for (size_t i = 0; i < num_tasks; i++) {
		struct worker *worker = &workers[i];
		*worker = (struct worker){ .task = task, .context = context, .number = i };
		worker->started =
			i > 0 && pthread_create(&worker->thread, NULL, run_worker, worker) == 0;
	}
	for (size_t i = 0; i < num_tasks; i++) {
		if (workers[i].started)
			pthread_join(workers[i].thread, NULL);
		else
			task(context, i);
	}
}
