#include "engine/core/task.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
// NOLINTBEGIN(bugprone-reserved-identifier): the sanitizer's own names
#define __sanitizer_start_switch_fiber(save, bottom, size) ((void)(save))
#define __sanitizer_finish_switch_fiber(saved, bottom, size) ((void)(saved))
// NOLINTEND(bugprone-reserved-identifier)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)(start))
#endif

enum {
    STACK_SIZE = 2 * 1024 * 1024, /* address space: only the pages that are touched cost memory */
    GUARD_SIZE = 64 * 1024,
    STACK_RESERVE = 256 * 1024, /* for the libraries that the deepest call may enter */
    SLICE_NS = 1000 * 1000,
};

struct ss_task {
    ucontext_t inside, outside;
    char *mapping;
    const void *outside_stack;
    size_t outside_stack_size;
    ss_task_body *body, *outside_call;
    void *argument, *outside_argument;
    ss_task_state state;
    int64_t slice_end;
};

/* makecontext() passes only ints, so the task that is being entered stands here. */
static _Thread_local ss_task *entering;

/* Mapping a stack and faulting it in costs a small query a tenth of its time. */
static ss_task *spares[4];
static size_t spare_count;

int64_t ss_clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static char *stack_of(const ss_task *task)
{
    return task->mapping + GUARD_SIZE;
}

static void free_task(ss_task *task)
{
    munmap(task->mapping, GUARD_SIZE + STACK_SIZE);
    free(task);
}

ss_task *ss_task_create(void)
{
    if (spare_count)
        return spares[--spare_count];
    ss_task *task = calloc(1, sizeof *task);
    if (!task)
        return NULL;
    task->state = SS_TASK_FINISHED;
    task->mapping =
        mmap(NULL, GUARD_SIZE + STACK_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (task->mapping == MAP_FAILED) {
        free(task);
        return NULL;
    }
    if (mprotect(stack_of(task), STACK_SIZE, PROT_READ | PROT_WRITE) != 0) {
        free_task(task);
        return NULL;
    }
    return task;
}

void ss_task_destroy(ss_task *task)
{
    ASAN_UNPOISON_MEMORY_REGION(stack_of(task), STACK_SIZE);
    *task = (ss_task){.mapping = task->mapping, .state = SS_TASK_FINISHED};
    if (spare_count < SS_COUNT(spares))
        spares[spare_count++] = task;
    else
        free_task(task);
}

static void leave(ss_task *task, ss_task_state state)
{
    void *saved = NULL;
    task->state = state;
    __sanitizer_start_switch_fiber(state == SS_TASK_FINISHED ? NULL : &saved, task->outside_stack,
                                   task->outside_stack_size);
    swapcontext(&task->inside, &task->outside);
    __sanitizer_finish_switch_fiber(saved, &task->outside_stack, &task->outside_stack_size);
}

static void enter(ss_task *task)
{
    void *saved = NULL;
    entering = task;
    __sanitizer_start_switch_fiber(&saved, stack_of(task), STACK_SIZE);
    swapcontext(&task->outside, &task->inside);
    __sanitizer_finish_switch_fiber(saved, NULL, NULL);
}

static void begin(void)
{
    ss_task *task = entering;
    __sanitizer_finish_switch_fiber(NULL, &task->outside_stack, &task->outside_stack_size);
    task->body(task->argument);
    ss_task_give_up(task);
}

void ss_task_start(ss_task *task, ss_task_body *body, void *argument)
{
    ASAN_UNPOISON_MEMORY_REGION(stack_of(task), STACK_SIZE);
    task->body = body;
    task->argument = argument;
    task->state = SS_TASK_YIELDED;
    getcontext(&task->inside);
    task->inside.uc_stack = (stack_t){.ss_sp = stack_of(task), .ss_size = STACK_SIZE};
    task->inside.uc_link = NULL;
    makecontext(&task->inside, begin, 0);
}

ss_task_state ss_task_run(ss_task *task)
{
    task->slice_end = ss_clock_ns() + SLICE_NS;
    while (task->state != SS_TASK_FINISHED) {
        task->outside_call = NULL;
        enter(task);
        if (!task->outside_call)
            break;
        task->outside_call(task->outside_argument);
    }
    return task->state;
}

void ss_task_wait(ss_task *task)
{
    leave(task, SS_TASK_WAITING);
}

void ss_task_yield_if_due(ss_task *task)
{
    if (ss_clock_ns() >= task->slice_end)
        leave(task, SS_TASK_YIELDED);
}

void ss_task_give_up(ss_task *task)
{
    leave(task, SS_TASK_FINISHED);
    abort(); /* a finished task is never entered again */
}

void ss_task_call_outside(ss_task *task, ss_task_body *call, void *argument)
{
    task->outside_call = call;
    task->outside_argument = argument;
    leave(task, SS_TASK_WAITING);
}

bool ss_task_stack_is_low(const ss_task *task)
{
    return (const char *)__builtin_frame_address(0) < stack_of(task) + STACK_RESERVE;
}
