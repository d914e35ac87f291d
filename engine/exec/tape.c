#include "engine/exec/tape.h"

/* One batch, as packed rows side by side. */
typedef struct {
    int64_t first;
    uint32_t rows;
    size_t size;
    char *bytes;     /* NULL once they are on disk */
    uint64_t offset; /* in the file */
} page;

struct ss_tape {
    ss_query *query;
    ss_spill_file **file;
    ss_rowstore store; /* only packs and unpacks */
    page *pages;
    size_t count, capacity;
    size_t forgotten; /* how many pages at the front are gone */
    size_t held;      /* bytes in memory */
    int64_t rows;
};

ss_tape *ss_tape_create(ss_query *query, ss_spill_file **file)
{
    ss_tape *tape = ss_alloc(query, 1, sizeof *tape);
    *tape = (ss_tape){.query = query, .file = file};
    ss_rowstore_init(&tape->store, query);
    return tape;
}

void ss_tape_free(ss_tape *tape)
{
    if (!tape)
        return;
    ss_tape_forget(tape, tape->rows);
    ss_rowstore_free(&tape->store);
    ss_free(tape->query, tape->pages);
    ss_free(tape->query, tape);
}

static bool move_to_disk(ss_tape *tape, page *p)
{
    if ((!*tape->file && !(*tape->file = ss_spill_file_open(tape->query))) ||
        !ss_spill_append(*tape->file, (ss_str){p->bytes, p->size}, &p->offset))
        return false;
    ss_free(tape->query, p->bytes);
    p->bytes = NULL;
    return true;
}

bool ss_tape_append(ss_tape *tape, const ss_batch *batch)
{
    ss_buffer bytes = {.query = tape->query};
    ss_rowstore_begin(&tape->store, batch);
    for (uint32_t row = 0; row < batch->rows; row++) {
        const ss_packed_row *packed = ss_rowstore_add(&tape->store, row, SS_STR(""));
        ss_put(&bytes, (ss_str){(const char *)packed, packed->size});
    }
    ss_rowstore_clear(&tape->store);
    if (tape->count == tape->capacity) {
        tape->capacity = 2 * tape->capacity + 8;
        tape->pages = ss_realloc(tape->query, tape->pages, tape->capacity, sizeof(page));
    }
    page *added = &tape->pages[tape->count++];
    *added = (page){tape->rows, batch->rows, bytes.len, ss_realloc(tape->query, bytes.data, bytes.len, 1), 0};
    tape->rows += batch->rows;
    if (ss_should_spill(tape->query, tape->held + added->size))
        return move_to_disk(tape, added);
    tape->held += added->size;
    return true;
}

int64_t ss_tape_rows(const ss_tape *tape)
{
    return tape->rows;
}

void ss_tape_forget(ss_tape *tape, int64_t row)
{
    for (; tape->forgotten < tape->count; tape->forgotten++) {
        page *p = &tape->pages[tape->forgotten];
        if (p->first + p->rows > row)
            break;
        tape->held -= p->bytes ? p->size : 0;
        ss_free(tape->query, p->bytes);
    }
    if (tape->forgotten > tape->count / 2) {
        tape->count -= tape->forgotten;
        memmove(tape->pages, tape->pages + tape->forgotten, tape->count * sizeof(page));
        tape->forgotten = 0;
    }
}

void ss_tape_reader_init(ss_tape_reader *reader, ss_tape *tape)
{
    *reader = (ss_tape_reader){.tape = tape, .bytes = {.query = tape->query}};
    ss_builder_init(&reader->page, tape->query);
}

void ss_tape_reader_free(ss_tape_reader *reader)
{
    if (!reader->tape)
        return;
    ss_builder_free(&reader->page);
    ss_buffer_free(&reader->bytes);
}

static const page *page_of(const ss_tape *tape, int64_t row)
{
    size_t low = tape->forgotten, high = tape->count - 1;
    while (low < high) {
        size_t middle = low + (high - low + 1) / 2;
        if (tape->pages[middle].first <= row)
            low = middle;
        else
            high = middle - 1;
    }
    return &tape->pages[low];
}

const ss_batch *ss_tape_load(ss_tape_reader *reader, int64_t row)
{
    ss_tape *tape = reader->tape;
    const page *p = page_of(tape, row);
    ss_builder_reset(&reader->page);
    char *bytes = ss_buffer_reserve(&reader->bytes, p->size);
    if (p->bytes)
        memcpy(bytes, p->bytes, p->size);
    else if (!ss_spill_read(*tape->file, p->offset, bytes, p->size))
        return NULL;
    const ss_packed_row **rows = ss_new_array(&reader->page.arena, const ss_packed_row *, p->rows);
    for (uint32_t i = 0; i < p->rows; i++) {
        rows[i] = (const ss_packed_row *)bytes;
        bytes += rows[i]->size;
    }
    reader->first = p->first;
    reader->page.batch.rows = p->rows;
    ss_rowstore_unpack(&tape->store, rows, p->rows, &reader->page);
    return &reader->page.batch;
}
