/*
 * A result is a file in the endpoint's folder, and that folder is all that the workers share:
 *
 *     solrstream-result.CALLER.CONNECTION.STATEMENT
 *
 * The first two are digests, so a request can name only what its own caller left at this endpoint. The
 * file's time is that of its last use. Results thus outlive a reload, and those of a crash still expire.
 */

#include "nginx/results.h"

#include "nginx/files.h"

#include <ngx_sha1.h>

#define RESULT_PREFIX "solrstream-result."
#define DRAFT_PREFIX "solrstream-draft."
#define DIGEST_SIZE 20
#define NAME_SIZE (sizeof(RESULT_PREFIX) + (size_t)2 * (2 * DIGEST_SIZE + 1) + NGX_INT32_LEN)

#define MAX_RESULTS 1024
#define CALLERS_SHARE 4 /* one caller may hold this part of each limit */
#define SWEEP_MS 60000
#define DRAFT_TIMEOUT_MS 86400000 /* only a crash leaves a draft behind */

typedef struct {
    char text[NAME_SIZE];
    size_t caller_len; /* of the start that all of this caller's results share */
    size_t connection_len;
} name_t;

typedef struct {
    size_t count;
    size_t size;
} usage_t;

/* One pass over a folder. It removes what has expired, and counts the rest. */
typedef struct {
    const ngx_http_solrstream_main_conf_t *conf;
    ngx_log_t *log;
    const name_t *name; /* or NULL */
    bool drops_connection;
    usage_t all, callers;
} survey_t;

static bool has_expired(const struct stat *info, ngx_msec_t timeout)
{
    int64_t used = (int64_t)info->st_mtim.tv_sec * 1000 + info->st_mtim.tv_nsec / 1000000;
    int64_t now = (int64_t)ngx_cached_time->sec * 1000 + (int64_t)ngx_cached_time->msec;

    return now - used > (int64_t)timeout;
}

static void count(usage_t *usage, const struct stat *info)
{
    usage->count++;
    usage->size += (size_t)info->st_size;
}

static void survey_file(survey_t *s, int folder, const char *file)
{
    bool is_draft = ss_str_starts(ss_str_of(file), DRAFT_PREFIX);
    struct stat info;

    if ((!is_draft && !ss_str_starts(ss_str_of(file), RESULT_PREFIX)) ||
        fstatat(folder, file, &info, AT_SYMLINK_NOFOLLOW) != 0) {
        return;
    }
    if (has_expired(&info, is_draft ? DRAFT_TIMEOUT_MS : s->conf->results_timeout) ||
        (s->drops_connection && ngx_strncmp(file, s->name->text, s->name->connection_len) == 0)) {
        ngx_http_solrstream_remove_file(s->conf->thread_pool, folder, file);
    } else if (!is_draft) {
        count(&s->all, &info);
        if (s->name && ngx_strncmp(file, s->name->text, s->name->caller_len) == 0) {
            count(&s->callers, &info);
        }
    }
}

static DIR *open_folder(const ngx_path_t *path, ngx_log_t *log)
{
    DIR *folder = opendir((const char *)path->name.data);

    if (folder == NULL) {
        ngx_log_error(NGX_LOG_CRIT, log, ngx_errno, "solrstream: cannot read folder \"%V\"", &path->name);
    }
    return folder;
}

static void survey(survey_t *s, DIR *folder)
{
    for (struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        survey_file(s, dirfd(folder), entry->d_name);
    }
}

static void digest_piece(ngx_sha1_t *sha1, const void *data, size_t len)
{
    ngx_sha1_update(sha1, &len, sizeof(len));
    if (len > 0) {
        ngx_sha1_update(sha1, data, len);
    }
}

/* Of what `sha1` has taken in so far. */
static u_char *put_digest(u_char *p, ngx_sha1_t sha1)
{
    u_char digest[DIGEST_SIZE];

    ngx_sha1_final(digest, &sha1);
    p = ngx_hex_dump(p, digest, DIGEST_SIZE);
    *p++ = '.';
    return p;
}

static ngx_int_t make_name(ngx_http_request_t *r, const ss_result_call *call, name_t *name)
{
    ngx_http_solrstream_loc_conf_t *slcf = ngx_http_get_module_loc_conf(r, ngx_http_solrstream_module);
    ngx_http_core_loc_conf_t *clcf = ngx_http_get_module_loc_conf(r, ngx_http_core_module);
    ngx_http_core_srv_conf_t *cscf = ngx_http_get_module_srv_conf(r, ngx_http_core_module);
    ngx_str_t caller;
    ngx_sha1_t sha1;

    if (ngx_http_complex_value(r, slcf->caller, &caller) != NGX_OK) {
        return NGX_ERROR;
    }

    ngx_sha1_init(&sha1);
    digest_piece(&sha1, caller.data, caller.len);

    u_char *start = (u_char *)name->text;
    u_char *p = put_digest(ngx_cpymem(start, RESULT_PREFIX, ngx_strlen(RESULT_PREFIX)), sha1);
    name->caller_len = (size_t)(p - start);

    ngx_str_t address = r->connection->listening->addr_text;
    digest_piece(&sha1, address.data, address.len);
    digest_piece(&sha1, cscf->server_name.data, cscf->server_name.len);
    digest_piece(&sha1, clcf->name.data, clcf->name.len);
    digest_piece(&sha1, call->connection.data, call->connection.len);
    p = put_digest(p, sha1);
    name->connection_len = (size_t)(p - start);

    ngx_sprintf(p, "%D%Z", call->statement);
    return NGX_OK;
}

static int create_draft(ngx_http_solrstream_results_t *results)
{
    u_char *path = ngx_pnalloc(results->request->pool, NGX_MAX_PATH);
    int fd = path ? ngx_http_solrstream_create_file(results->request, DRAFT_PREFIX, path) : -1;

    results->draft = fd == -1 ? NULL : path;
    return fd;
}

static const char *limit_passed(const survey_t *s)
{
    if (s->callers.count > MAX_RESULTS / CALLERS_SHARE) {
        return "this caller has too many results open: close some statements";
    }
    if (s->callers.size > s->conf->results_max_size / CALLERS_SHARE) {
        return "this caller's open results need more than a quarter of solrstream_results_max_size";
    }
    if (s->all.count > MAX_RESULTS) {
        return "the gateway has too many results open";
    }
    if (s->all.size > s->conf->results_max_size) {
        return "the gateway's open results need more than solrstream_results_max_size";
    }
    return NULL;
}

/* The result is counted once it is in place, so that two workers cannot both take the last room. */
static const char *keep_draft(ngx_http_solrstream_results_t *results, survey_t *s, DIR *folder)
{
    if (renameat(AT_FDCWD, (const char *)results->draft, dirfd(folder), s->name->text) != 0) {
        ngx_log_error(NGX_LOG_CRIT, s->log, ngx_errno, "solrstream: cannot rename \"%s\"", results->draft);
        return "the gateway cannot keep the result";
    }
    results->draft = NULL;
    survey(s, folder);

    const char *problem = limit_passed(s);
    if (problem) {
        ngx_http_solrstream_remove_file(s->conf->thread_pool, dirfd(folder), s->name->text);
    }
    return problem;
}

static int open_result(const survey_t *s, DIR *folder)
{
    int fd = openat(dirfd(folder), s->name->text, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    struct stat info;

    if (fd != -1 &&
        (fstat(fd, &info) != 0 || has_expired(&info, s->conf->results_timeout) || futimens(fd, NULL) != 0)) {
        close(fd);
        return -1;
    }
    return fd;
}

void ngx_http_solrstream_results_call(ngx_http_solrstream_results_t *results, ss_result_call *call)
{
    ngx_http_request_t *r = results->request;
    ngx_http_solrstream_loc_conf_t *slcf = ngx_http_get_module_loc_conf(r, ngx_http_solrstream_module);
    name_t name;
    survey_t s = {
        .conf = ngx_http_get_module_main_conf(r, ngx_http_solrstream_module),
        .log = r->connection->log,
        .name = &name,
        .drops_connection = call->action == SS_RESULT_DROP_CONNECTION,
    };
    DIR *folder = make_name(r, call, &name) == NGX_OK ? open_folder(slcf->temp_path, s.log) : NULL;

    call->file = -1;
    if (folder == NULL) {
        call->problem = "the gateway cannot reach its folder of results";
        return;
    }

    switch (call->action) {
    case SS_RESULT_DRAFT:
        call->file = create_draft(results);
        break;
    case SS_RESULT_KEEP:
        call->problem = keep_draft(results, &s, folder);
        break;
    case SS_RESULT_OPEN:
        call->file = open_result(&s, folder);
        break;
    case SS_RESULT_DROP:
        ngx_http_solrstream_remove_file(s.conf->thread_pool, dirfd(folder), name.text);
        break;
    case SS_RESULT_DROP_CONNECTION:
        survey(&s, folder);
        break;
    }
    closedir(folder);
}

void ngx_http_solrstream_results_end(ngx_http_solrstream_results_t *results)
{
    ngx_http_solrstream_main_conf_t *smcf =
        ngx_http_get_module_main_conf(results->request, ngx_http_solrstream_module);

    if (results->draft) {
        ngx_http_solrstream_remove_file(smcf->thread_pool, AT_FDCWD, (const char *)results->draft);
        results->draft = NULL;
    }
}

ngx_int_t ngx_http_solrstream_results_watch(ngx_conf_t *cf, ngx_path_t *folder)
{
    ngx_http_solrstream_main_conf_t *smcf =
        ngx_http_conf_get_module_main_conf(cf, ngx_http_solrstream_module);
    ngx_path_t **known = smcf->folders.elts;

    for (ngx_uint_t i = 0; i < smcf->folders.nelts; i++) {
        if (known[i] == folder) {
            return NGX_OK;
        }
    }

    ngx_path_t **slot = ngx_array_push(&smcf->folders);
    if (slot == NULL) {
        return NGX_ERROR;
    }
    *slot = folder;
    return NGX_OK;
}

static void sweep(ngx_event_t *ev)
{
    ngx_http_solrstream_main_conf_t *smcf =
        ngx_http_cycle_get_module_main_conf(ngx_cycle, ngx_http_solrstream_module);
    ngx_path_t **folders = smcf->folders.elts;

    for (ngx_uint_t i = 0; i < smcf->folders.nelts; i++) {
        DIR *folder = open_folder(folders[i], ev->log);
        if (folder) {
            survey(&(survey_t){.conf = smcf, .log = ev->log}, folder);
            closedir(folder);
        }
    }
    ngx_add_timer(ev, ngx_min(smcf->results_timeout, SWEEP_MS));
}

ngx_int_t ngx_http_solrstream_results_init_process(ngx_cycle_t *cycle)
{
    /* nginx's debug log reads an event's data as a connection. */
    static ngx_connection_t no_connection = {.fd = -1};
    static ngx_event_t timer = {.handler = sweep, .data = &no_connection, .cancelable = 1};

    if (ngx_process != NGX_PROCESS_HELPER && ngx_worker == 0 &&
        ngx_http_cycle_get_module_main_conf(cycle, ngx_http_solrstream_module)) {
        timer.log = cycle->log;
        sweep(&timer);
    }
    return NGX_OK;
}
