/*
 * The coroutine that a query runs in, so that planning and operators are plain loops. It owns nothing
 * but its stack, and can be dropped wherever it is suspended.
 */
#pragma once

#include "engine/core/str.h"

typedef struct ss_task ss_task;
typedef void ss_task_body(void *argument);

typedef enum {
    SS_TASK_WAITING,  /* for the host to make progress */
    SS_TASK_YIELDED,  /* its time slice is used up */
    SS_TASK_FINISHED, /* the body returned, or gave up */
} ss_task_state;

/* NULL if memory ran out. */
ss_task *ss_task_create(void);
void ss_task_destroy(ss_task *task);

/* The next run begins `body`, dropping whatever the task was doing. */
void ss_task_start(ss_task *task, ss_task_body *body, void *argument);
ss_task_state ss_task_run(ss_task *task);

/* The rest is called from inside the task. */

void ss_task_wait(ss_task *task);
void ss_task_yield_if_due(ss_task *task);
_Noreturn void ss_task_give_up(ss_task *task);

/* Runs `call` on the host's stack, which nginx's filters need more of than a task has. */
void ss_task_call_outside(ss_task *task, ss_task_body *call, void *argument);

bool ss_task_stack_is_low(const ss_task *task);

/* A monotonic clock. */
int64_t ss_clock_ns(void);
