/* The file holds the rows, then the position of every STRIDE-th row, then a trailer. */

#include "engine/avatica/result.h"

#include <errno.h>
#include <unistd.h>

enum { STRIDE = 64, FRAME_BYTES = 1024 * 1024, WRITTEN_TOGETHER = 256 * 1024, PIECE = 32 * 1024 };

typedef struct {
    uint64_t rows;
    uint64_t index_position;
} trailer;

struct ss_result_writer {
    ss_query *query;
    ss_statement_handle handle;
    uint64_t frame_rows;
    ss_frame first;
    uint64_t rows;
    ss_buffer unwritten;
    ss_buffer index;
    uint64_t written;
    int *file; /* NULL while all rows fit in the first frame */
};

typedef struct {
    ss_host *host;
    ss_result_call call;
} host_call;

static void call_outside(void *argument)
{
    host_call *c = argument;
    c->host->result(c->host, &c->call);
}

static ss_result_call ask_host(ss_query *query, ss_result_action action, ss_statement_handle handle)
{
    host_call c = {query->host,
                   {.action = action, .connection = handle.connection, .statement = handle.statement}};
    ss_task_call_outside(query->task, call_outside, &c);
    if (c.call.problem)
        (void)ss_fail(query, "%s", c.call.problem);
    return c.call;
}

static void close_file(void *object)
{
    int *file = object;
    if (*file != -1)
        close(*file);
    *file = -1;
}

/* A descriptor that is closed when the query ends, or NULL. */
static int *open_file(ss_query *query, ss_result_action action, ss_statement_handle handle)
{
    int *file = ss_new(&query->arena, int);
    *file = ask_host(query, action, handle).file;
    ss_on_end(query, close_file, file);
    return *file == -1 ? NULL : file;
}

static bool frame_is_full(const ss_frame *frame, uint64_t frame_rows)
{
    return frame->count >= frame_rows || frame->rows.len >= FRAME_BYTES;
}

typedef struct {
    int file;
    ss_str rest;
    int error;
} writing;

static void write_all(void *argument)
{
    writing *job = argument;
    while (job->rest.len && !job->error) {
        ssize_t count = write(job->file, job->rest.data, job->rest.len);
        if (count < 0)
            job->error = errno;
        else
            job->rest = ss_str_slice(job->rest, (size_t)count, job->rest.len);
    }
}

static bool write_out(ss_result_writer *w, ss_buffer *buffer)
{
    ss_query *query = w->query;
    if (w->written + buffer->len > query->policy->max_spill)
        return ss_fail(query, "the result needs more than %llu bytes on disk (solrstream_max_spill)",
                       (unsigned long long)query->policy->max_spill);
    writing job = {*w->file, ss_buffer_str(buffer), 0};
    ss_offload(query, write_all, &job);
    if (job.error)
        return ss_fail(query, "the gateway cannot write the result to disk: %s", strerror(job.error));
    w->written += buffer->len;
    buffer->len = 0;
    return true;
}

ss_result_writer *ss_result_begin(ss_query *query, ss_statement_handle handle, uint64_t frame_rows)
{
    ss_result_writer *w = ss_new(&query->arena, ss_result_writer);
    *w =
        (ss_result_writer){.query = query, .handle = handle, .frame_rows = frame_rows, .first.is_last = true};
    w->first.rows = w->unwritten = w->index = (ss_buffer){.query = query};
    return w;
}

bool ss_result_add(ss_result_writer *w, ss_str row)
{
    if (w->rows++ % STRIDE == 0) {
        uint64_t position = w->written + w->unwritten.len;
        ss_put(&w->index, (ss_str){(const char *)&position, sizeof position});
    }
    ss_put(&w->unwritten, row);
    ss_put_char(&w->unwritten, '\n');

    if (!frame_is_full(&w->first, w->frame_rows)) {
        if (w->first.count++)
            ss_put_char(&w->first.rows, ',');
        ss_put(&w->first.rows, row);
        return true;
    }
    w->first.is_last = false;
    if (!w->file)
        w->file = open_file(w->query, SS_RESULT_DRAFT, w->handle);
    if (!w->file)
        return ss_fail(w->query, "the gateway cannot create a file for the result");
    return w->unwritten.len < WRITTEN_TOGETHER || write_out(w, &w->unwritten);
}

const ss_frame *ss_result_end(ss_result_writer *w)
{
    if (!w->file)
        return &w->first;
    trailer end = {w->rows, w->written + w->unwritten.len};
    ss_put(&w->index, (ss_str){(const char *)&end, sizeof end});
    if (!write_out(w, &w->unwritten) || !write_out(w, &w->index))
        return NULL;
    close_file(w->file);
    return ask_host(w->query, SS_RESULT_KEEP, w->handle).problem ? NULL : &w->first;
}

static bool read_at(ss_query *query, int file, uint64_t position, void *into, size_t size)
{
    return (size > 0 && pread(file, into, size, (off_t)position) == (ssize_t)size) ||
           ss_fail(query, "the gateway cannot read the result from disk");
}

/* Fills a frame whose offset is a row of the file. */
static bool read_frame(ss_query *query, int file, const trailer *end, uint64_t frame_rows, ss_frame *frame)
{
    uint64_t position, to_skip = frame->offset % STRIDE;
    char *piece = ss_arena_bytes(&query->arena, PIECE);
    ss_str rest = {0};
    if (!read_at(query, file, end->index_position + frame->offset / STRIDE * sizeof position, &position,
                 sizeof position))
        return false;
    for (;;) {
        if (rest.len == 0) {
            rest = (ss_str){piece, SS_MIN(end->index_position - position, (uint64_t)PIECE)};
            if (!read_at(query, file, position, piece, rest.len))
                return false;
            position += rest.len;
            ss_tick(query, rest.len / 32);
        }
        const char *newline = memchr(rest.data, '\n', rest.len);
        size_t len = newline ? (size_t)(newline - rest.data) : rest.len;
        if (!to_skip)
            ss_put(&frame->rows, ss_str_slice(rest, 0, len));
        rest = ss_str_slice(rest, newline ? len + 1 : len, rest.len);
        if (newline && to_skip) {
            to_skip--;
        } else if (newline) {
            if (frame->offset + ++frame->count == end->rows || frame_is_full(frame, frame_rows))
                return true;
            ss_put_char(&frame->rows, ',');
        }
    }
}

const ss_frame *ss_result_fetch(ss_query *query, ss_statement_handle handle, uint64_t offset,
                                uint64_t frame_rows)
{
    ss_frame *frame = ss_new(&query->arena, ss_frame);
    *frame = (ss_frame){.offset = offset, .rows.query = query};
    int *file = open_file(query, SS_RESULT_OPEN, handle);
    if (!file)
        return ss_fail(
            query,
            "statement %d has no open result: it was read to its end or closed, lay idle for longer "
            "than solrstream_results_timeout, or is another caller's",
            handle.statement);

    trailer end;
    if (!read_at(query, *file, (uint64_t)lseek(*file, -(off_t)sizeof end, SEEK_END), &end, sizeof end))
        return NULL;
    if (offset > end.rows)
        return ss_fail(query, "offset %llu is past the result's %llu rows", (unsigned long long)offset,
                       (unsigned long long)end.rows);
    if (offset < end.rows && !read_frame(query, *file, &end, frame_rows, frame))
        return NULL;
    close_file(file);
    frame->is_last = offset + frame->count == end.rows;
    if (frame->is_last)
        ss_result_drop(query, handle);
    return frame;
}

void ss_result_drop(ss_query *query, ss_statement_handle handle)
{
    ask_host(query, SS_RESULT_DROP, handle);
}

void ss_result_drop_all(ss_query *query, ss_str connection)
{
    ask_host(query, SS_RESULT_DROP_CONNECTION, (ss_statement_handle){.connection = connection});
}
