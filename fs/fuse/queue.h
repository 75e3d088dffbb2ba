/** Jobs for a thread, so that the thread that reads requests never waits for slow work. */
#ifndef FS_FUSE_QUEUE_H
#define FS_FUSE_QUEUE_H

#include <pthread.h>
#include <stdbool.h>

struct filesystem;

/** The first member of a larger struct. `run` frees it. */
struct job {
	struct job *next;
	void (*run)(struct filesystem *fs, struct job *job);
};

struct queue {
	pthread_mutex_t lock;
	struct job *first;
	struct job **end;
	bool closed;
	/** An eventfd, readable while there is something to take. */
	int ready;
};

/** Sets errno on failure. */
bool queue_init(struct queue *queue);
void queue_deinit(struct queue *queue);

void queue_push(struct queue *queue, struct job *job);
/** Tells the taker that nothing follows. */
void queue_close(struct queue *queue);
/** Takes every job, oldest first, without waiting. */
struct job *queue_take_all(struct queue *queue, bool *closed);

#endif
