#include "evaluators/numeric/foreign.h"

#include <gsl/gsl_errno.h>
#include <pthread.h>

#define LONGEST_HERE_NS 1e6
#define LONGEST_NS 2e10
#define NS_PER_TICK 10

struct ss_foreign {
    ss_query *query;
    size_t bytes;
    void (*release)(void *object);
    void *object;
};

static pthread_mutex_t blas_lock = PTHREAD_MUTEX_INITIALIZER;

__attribute__((constructor)) static void keep_gsl_from_aborting(void)
{
    gsl_set_error_handler_off();
}

bool ss_compute(ss_call *call, double nanoseconds, void (*work)(void *argument), void *argument)
{
    if (!(nanoseconds <= LONGEST_NS))
        return ss_call_fail(call,
                            "the input is too large: it would take about %.0f s, and the limit is %.0f s",
                            nanoseconds / 1e9, LONGEST_NS / 1e9);
    if (nanoseconds > LONGEST_HERE_NS) {
        ss_offload(call->query, work, argument);
    } else {
        work(argument);
        ss_tick(call->query, 1 + (size_t)nanoseconds / NS_PER_TICK);
    }
    return true;
}

typedef struct {
    ss_job job;
    bool may_wait;
    bool done;
} blas_job;

static void run_locked(void *argument)
{
    blas_job *blas = argument;
    if ((blas->may_wait ? pthread_mutex_lock(&blas_lock) : pthread_mutex_trylock(&blas_lock)) != 0)
        return;
    blas->job.work(blas->job.argument);
    pthread_mutex_unlock(&blas_lock);
    blas->done = true;
}

bool ss_compute_with_blas(ss_call *call, double nanoseconds, void (*work)(void *argument), void *argument)
{
    blas_job blas = {.job = {.work = work, .argument = argument}, .may_wait = nanoseconds > LONGEST_HERE_NS};
    if (!ss_compute(call, nanoseconds, run_locked, &blas))
        return false;
    /* The event loop must not wait for another query's job. */
    if (!blas.done) {
        blas.may_wait = true;
        ss_offload(call->query, run_locked, &blas);
    }
    return true;
}

static void free_object(void *argument)
{
    ss_foreign *held = argument;
    if (held->object)
        held->release(held->object);
    held->object = NULL;
}

ss_foreign *ss_foreign_reserve(ss_query *query, size_t bytes, void (*release)(void *object))
{
    ss_foreign *held = ss_new(&query->arena, ss_foreign);
    *held = (ss_foreign){.query = query, .bytes = bytes, .release = release};
    ss_on_end(query, free_object, held);
    ss_charge(query, bytes);
    return held;
}

void *ss_foreign_keep(ss_foreign *held, void *object)
{
    if (!object)
        ss_abort(held->query, "the gateway is out of memory");
    return held->object = object;
}

void ss_foreign_release(ss_foreign *held)
{
    free_object(held);
    ss_refund(held->query, held->bytes);
}
