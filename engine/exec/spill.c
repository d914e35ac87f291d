#include "engine/exec/spill.h"

#include "engine/core/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { LEAST_SPILL = 64 * 1024, SMALLEST_BLOCK = 4096, LARGEST_BLOCK = 512 * 1024, BLOCKS_IN_BUDGET = 512 };

struct ss_spill_file {
    ss_query *query;
    int descriptor;
    uint64_t size;
    uint64_t unread; /* what counts towards solrstream_max_spill */
};

bool ss_should_spill(const ss_query *query, size_t held)
{
    return held > LEAST_SPILL && query->heap.used + held > query->heap.limit;
}

static void close_descriptor(void *object)
{
    ss_spill_file *file = object;
    if (file->descriptor >= 0)
        close(file->descriptor);
    file->descriptor = -1;
}

static void create_outside(void *argument)
{
    ss_spill_file *file = argument;
    file->descriptor = file->query->host->temporary_file(file->query->host);
}

static void *fail_too_large(ss_query *query)
{
    return ss_fail(
        query,
        "the query needs more than its %zu bytes of memory (solrstream_max_memory) and its %llu bytes "
        "of temporary files (solrstream_max_spill)",
        query->policy->max_memory, (unsigned long long)query->policy->max_spill);
}

ss_spill_file *ss_spill_file_open(ss_query *query)
{
    if (!query->policy->max_spill)
        return fail_too_large(query);
    ss_spill_file *file = ss_new(&query->arena, ss_spill_file);
    *file = (ss_spill_file){.query = query, .descriptor = -1};
    ss_on_end(query, close_descriptor, file);
    ss_task_call_outside(query->task, create_outside, file);
    return file->descriptor >= 0 ? file : ss_fail(query, "the gateway cannot create a temporary file");
}

void ss_spill_file_close(ss_spill_file *file)
{
    if (!file || file->descriptor < 0)
        return;
    file->query->spilled -= file->unread;
    ss_offload(file->query, close_descriptor, file);
}

typedef struct {
    int descriptor;
    char *data;
    size_t size;
    uint64_t offset;
    bool is_write;
    bool is_last_read;
    int error;
} transfer;

static void carry_out(void *argument)
{
    transfer *job = argument;
    for (size_t done = 0; done < job->size && !job->error;) {
        off_t offset = (off_t)(job->offset + done);
        ssize_t step = job->is_write ? pwrite(job->descriptor, job->data + done, job->size - done, offset)
                                     : pread(job->descriptor, job->data + done, job->size - done, offset);
        if (step > 0)
            done += (size_t)step;
        else if (step == 0 || errno != EINTR)
            job->error = step ? errno : EIO;
    }
    /* Gives the space back, where the file system can. */
    if (job->is_last_read)
        (void)fallocate(job->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)job->offset,
                        (off_t)job->size);
}

static bool run_transfer(ss_query *query, transfer job)
{
    ss_offload(query, carry_out, &job);
    if (!job.error)
        return true;
    ss_log(query, "a temporary file failed: %s", strerror(job.error));
    bool is_full = job.error == ENOSPC || job.error == EDQUOT || job.error == EFBIG;
    return ss_fail(query, "the gateway's disk for temporary files %s", is_full ? "is full" : "has failed");
}

ss_run ss_run_begin(ss_spill_file *file)
{
    size_t share = file->query->heap.limit / BLOCKS_IN_BUDGET;
    return (ss_run){.file = file,
                    .start = file->size,
                    .end = file->size,
                    .block = {.query = file->query},
                    .block_size = SS_MIN(SS_MAX(share, (size_t)SMALLEST_BLOCK), (size_t)LARGEST_BLOCK)};
}

bool ss_spill_append(ss_spill_file *file, ss_str bytes, uint64_t *offset)
{
    ss_query *query = file->query;
    if (query->spilled + bytes.len > query->policy->max_spill)
        return fail_too_large(query);
    query->spilled += bytes.len;
    if (query->trace && query->trace->current)
        query->trace->current->spilled += (int64_t)bytes.len;
    file->unread += bytes.len;
    *offset = file->size;
    file->size += bytes.len;
    return run_transfer(
        query, (transfer){file->descriptor, (char *)bytes.data, bytes.len, *offset, .is_write = true});
}

bool ss_spill_read(ss_spill_file *file, uint64_t offset, char *bytes, size_t size)
{
    return run_transfer(file->query, (transfer){file->descriptor, bytes, size, offset, .is_write = false});
}

static bool flush(ss_run *run)
{
    ss_str bytes = ss_buffer_str(&run->block);
    uint64_t offset;
    run->end += bytes.len;
    run->block.len = 0;
    return ss_spill_append(run->file, bytes, &offset);
}

bool ss_run_write(ss_run *run, const ss_packed_row *row)
{
    ss_put(&run->block, (ss_str){(const char *)row, row->size});
    ss_tick(run->file->query, 2 + row->size / 64);
    return run->block.len < run->block_size || flush(run);
}

bool ss_run_end(ss_run *run)
{
    bool written = flush(run);
    ss_buffer_free(&run->block);
    return written;
}

const ss_packed_row *ss_run_take(ss_run *run)
{
    size_t left = run->block.len - run->at;
    if (left < sizeof(ss_packed_row))
        return NULL;
    const ss_packed_row *row = (const ss_packed_row *)(run->block.data + run->at);
    if (left < row->size)
        return NULL;
    run->at += row->size;
    return row;
}

const ss_packed_row *ss_run_refill(ss_run *run)
{
    ss_spill_file *file = run->file;
    ss_buffer *block = &run->block;
    if (run->at)
        memmove(block->data, block->data + run->at, block->len - run->at);
    block->len -= run->at;
    run->at = 0;
    const ss_packed_row *row = NULL;
    while (!row && run->start < run->end) {
        size_t size = (size_t)SS_MIN(run->end - run->start, (uint64_t)run->block_size);
        if (!run_transfer(file->query, (transfer){file->descriptor, ss_buffer_reserve(block, size), size,
                                                  run->start, .is_last_read = true}))
            return NULL;
        block->len += size;
        run->start += size;
        file->unread -= size;
        file->query->spilled -= size;
        row = ss_run_take(run);
    }
    return row;
}

void ss_run_free(ss_run *run)
{
    ss_buffer_free(&run->block);
}
