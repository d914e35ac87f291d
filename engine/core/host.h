/*
 * What the engine asks of the program that runs it: nginx in production, memory in unit tests.
 *
 * No call may block. One that cannot go on says so, and the host calls ss_session_run() again once
 * anything has changed; a needless run is harmless. Calls are made on the host's own stack, from inside
 * ss_session_run(), and must not destroy the session.
 */
#pragma once

#include "engine/core/str.h"

/* One form POST to Solr. The strings stay valid until the fetch is closed. */
typedef struct {
    ss_str host; /* a name or an address, IPv6 without brackets; empty for any seed server */
    uint16_t port;
    ss_str path; /* under /solr/, such as "books_shard1_replica_n1/export"; never a client's text */
    ss_str body; /* application/x-www-form-urlencoded */
} ss_http_request;

typedef enum {
    SS_READ_DATA,
    SS_READ_AGAIN,
    SS_READ_END,   /* the body arrived whole */
    SS_READ_FAILED /* no answer, or a body that was cut off */
} ss_read_state;

typedef struct {
    ss_read_state state;
    unsigned status; /* Solr's HTTP status; 0 if Solr sent none */
    ss_str data;     /* SS_READ_DATA: never empty, valid until the next read or close of this fetch */
} ss_read;

typedef struct {
    unsigned status;
    const char *content_type;
    int64_t content_length; /* -1 if the answer is streamed */
} ss_http_response;

/* Work that would hold the event loop for too long. */
typedef struct {
    void (*work)(void *argument);
    void *argument;
    bool running;
} ss_job;

/*
 * A result that later requests read on is a file that the host keeps under a connection and a statement.
 * Only the same caller finds it again. The host bounds these files, and removes those that lie idle.
 */
typedef enum {
    SS_RESULT_DRAFT, /* gives a new file to write, which goes with the request unless it is kept */
    SS_RESULT_KEEP,  /* makes the draft the statement's result */
    SS_RESULT_OPEN,  /* gives the statement's result to read */
    SS_RESULT_DROP,
    SS_RESULT_DROP_CONNECTION,
} ss_result_action;

typedef struct {
    ss_result_action action;
    ss_str connection;
    int32_t statement;
    int file;            /* set by the host, for the engine to close; -1 if there is none */
    const char *problem; /* set by the host if it refuses; the client may see it */
} ss_result_call;

/* Bytes that all workers share, by key. */
typedef enum { SS_SHARED_PUT, SS_SHARED_GET, SS_SHARED_REMOVE, SS_SHARED_LIST } ss_shared_action;

typedef struct {
    ss_shared_action action;
    ss_str key;
    ss_str value; /* to put */
    char *buffer; /* gets the value, or all keys with a NUL after each, if `room` is enough */
    size_t room;
    /* The rest is set by the host. */
    size_t size;         /* of what is meant for the buffer */
    uint64_t stamp;      /* new with every put; 0 for no value */
    const char *problem; /* if it refuses; the client may see it */
} ss_shared_call;

typedef struct ss_host ss_host;

struct ss_host {
    /* Starts a request at once. NULL if the host is out of resources. */
    void *(*open)(ss_host *host, const ss_http_request *request);
    ss_read (*read)(ss_host *host, void *fetch);
    /* Ends the request if it still runs. Fetches left open are the host's to close when the session ends. */
    void (*close)(ss_host *host, void *fetch);

    /* Called once, before any write. */
    void (*respond)(ss_host *host, const ss_http_response *response);
    /* Copies as much of `data` as there is room for, sends it on, and returns how much that was. */
    size_t (*write)(ss_host *host, ss_str data);

    /*
     * Has job->work called on another thread, then clears job->running on this one. False if the host cannot
     * take the job. The session must not be destroyed while its job runs.
     */
    bool (*offload)(ss_host *host, ss_job *job);
    /* A new file that has no name, open to read and write, for the engine to close. -1 on failure. */
    int (*temporary_file)(ss_host *host);
    void (*result)(ss_host *host, ss_result_call *call);
    /* Only under SS_ALLOW_SHARED_VARIABLES. */
    void (*shared)(ss_host *host, ss_shared_call *call);

    /* For the operator's eyes: may hold addresses and core names. It has no control characters. */
    void (*log)(ss_host *host, ss_str message);
};
