#include "engine/exec/response.h"

#include "engine/exec/operator.h"

enum { HELD_BACK = 32 * 1024, SENT_TOGETHER = 64 * 1024, HTTP_BAD_REQUEST = 400 };

typedef struct {
    ss_response *response;
    bool is_all;
} delivery;

static unsigned http_status(const ss_response *response)
{
    unsigned status = SS_MAX(response->query->error.status, (unsigned)SS_BAD_QUERY);
    bool must_tell = ss_failed(response->query) && response->format->fails_by_status;
    return must_tell && status == SS_BAD_QUERY ? HTTP_BAD_REQUEST : status;
}

static void deliver_outside(void *argument)
{
    const delivery *call = argument;
    ss_response *response = call->response;
    ss_host *host = response->query->host;
    ss_str text = ss_buffer_str(&response->writer.out);
    if (!response->has_responded) {
        response->has_responded = true;
        host->respond(host, &(ss_http_response){http_status(response), response->format->content_type,
                                                call->is_all ? (int64_t)text.len : -1});
    }
    if (response->sent < text.len)
        response->sent += host->write(host, ss_str_slice(text, response->sent, text.len));
}

static void deliver(ss_response *response, bool is_all)
{
    for (;;) {
        size_t before = response->sent;
        ss_task_call_outside(response->query->task, deliver_outside, &(delivery){response, is_all});
        if (response->sent == response->writer.out.len)
            break;
        if (response->sent == before)
            ss_task_wait(response->query->task);
        else
            ss_refuel(response->query);
    }
    response->sent = response->sound = response->writer.out.len = 0;
}

static bool write_batch(ss_response *response, const ss_batch *batch)
{
    ss_writer *writer = &response->writer;
    for (uint32_t row = 0; row < batch->rows;) {
        size_t enough = response->has_responded ? SENT_TOGETHER : HELD_BACK;
        if (!response->format->rows(writer, batch, &row, enough) || ss_failed(response->query))
            return false;
        response->sound = writer->out.len;
        if (writer->out.len >= enough)
            deliver(response, false);
    }
    return true;
}

bool ss_response_write(ss_response *response, const ss_plan *plan)
{
    ss_op *op = ss_op_open(response->query, plan);
    if (!op)
        return false;
    response->has_begun = response->format->begin(&response->writer);
    response->sound = response->writer.out.len;
    for (const ss_batch *batch; (batch = ss_op_next(op));)
        write_batch(response, batch);
    return !ss_failed(response->query);
}

bool ss_response_write_document(ss_response *response, const ss_value *tuple)
{
    if (!response->format->document)
        return ss_fail(response->query, "wt=%s can hold only rows", response->format->name);
    response->format->document(&response->writer, tuple);
    response->is_document = true;
    return true;
}

static void end_rows(ss_response *response)
{
    ss_query *query = response->query;
    ss_writer *writer = &response->writer;
    ss_entries last = {0};
    writer->out.len = response->sound;
    if (!response->has_responded && (ss_failed(query) || !response->has_begun)) {
        writer->out.len = 0;
        *writer = (ss_writer){.out = writer->out, .indent = writer->indent};
        response->format->begin(writer);
    }
    if (ss_failed(query))
        ss_entries_add(&query->arena, &last, "EXCEPTION", ss_string(ss_str_of(query->error.message)));
    ss_entries_add(&query->arena, &last, "EOF", ss_bool(true));
    ss_entries_add(&query->arena, &last, "RESPONSE_TIME",
                   ss_int((ss_clock_ns() - query->started_ns) / 1000000));
    ss_value tuple = ss_tuple(last.items, last.count);
    response->format->end(writer, &tuple);
}

void ss_response_end(ss_response *response)
{
    bool is_broken =
        ss_failed(response->query) && response->has_responded && response->format->fails_by_status;
    if (is_broken)
        ss_log(response->query, "broke off a wt=%s answer: %s", response->format->name,
               response->query->error.message);
    if (!response->is_document)
        end_rows(response);
    deliver(response, true);
    response->is_complete = !is_broken;
}
