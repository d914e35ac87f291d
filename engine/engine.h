/*
 * The engine, as its host sees it. A session answers one request:
 *
 *     session = ss_session_create(catalog, &policy, &request, &host);
 *     while (ss_session_run(session) is SS_RUN_WAITING or SS_RUN_YIELDED)
 *         let the event loop turn;
 *     ss_session_destroy(session);
 */
#pragma once

#include "engine/core/host.h"
#include "engine/core/policy.h"

typedef struct ss_catalog ss_catalog;
typedef struct ss_session ss_session;
typedef struct ss_library ss_library;

/* The evaluators and SQL functions. evaluators/ defines it, and the host hands it in. */
extern const ss_library ss_standard_library;

/* What a worker remembers about one Solr cluster between requests. Both may be called outside a session. */
ss_catalog *ss_catalog_create(void);
void ss_catalog_destroy(ss_catalog *catalog);

/* The strings must outlive the session. */
typedef struct {
    ss_str handler;    /* the last segment of the path */
    ss_str collection; /* the segment before it, or empty */
    /* That segment belongs to the location's own name, so it is a collection only if the request needs one.
     */
    bool collection_is_optional;
    bool is_post;
    ss_str arguments; /* the query string, still encoded */
    ss_str body;
    bool body_is_form; /* by its Content-Type */
    /* If not 0, the host has already refused the request: the answer is this status and this message. */
    unsigned refusal_status;
    ss_str refusal;
} ss_request;

typedef enum {
    SS_RUN_WAITING, /* run again when a fetch or the client has made progress */
    SS_RUN_YIELDED, /* run again after other events have had their turn */
    SS_RUN_DONE,    /* the answer is complete, and all of it was handed to write() */
    SS_RUN_BROKEN   /* the answer failed in a format that cannot say so: break the connection */
} ss_run_state;

/* NULL if memory ran out. */
ss_session *ss_session_create(ss_catalog *catalog, const ss_library *library, const ss_policy *policy,
                              const ss_request *request, ss_host *host);

/* Works for about a millisecond at most. */
ss_run_state ss_session_run(ss_session *session);

/* The policy's timeout has passed: the next runs end the answer with an error. */
void ss_session_expire(ss_session *session);

/* Frees everything, wherever the query stands. It calls nothing of the host's. */
void ss_session_destroy(ss_session *session);
