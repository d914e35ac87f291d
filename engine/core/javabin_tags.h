/* The first byte of each value in javabin, Solr's binary format. */
#pragma once

enum { SS_JAVABIN_VERSION = 2 };

enum {
    SS_TAG_NULL,
    SS_TAG_TRUE,
    SS_TAG_FALSE,
    SS_TAG_BYTE,
    SS_TAG_SHORT,
    SS_TAG_DOUBLE,
    SS_TAG_INT,
    SS_TAG_LONG,
    SS_TAG_FLOAT,
    SS_TAG_DATE,
    SS_TAG_MAP,
    SS_TAG_DOCUMENT,
    SS_TAG_DOCUMENT_LIST,
    SS_TAG_BYTES,
    SS_TAG_ITERATOR,
    SS_TAG_END,
    SS_TAG_MAP_ITERATOR = 17,
    SS_TAG_ENUM,
    SS_TAG_PACKED_ARRAY = 21,

    /* These carry a size or a small value in their low five bits. */
    SS_TAG_STRING = 0x20,
    SS_TAG_SMALL_INT = 0x40,
    SS_TAG_SMALL_LONG = 0x60,
    SS_TAG_ARRAY = 0x80,
    SS_TAG_ORDERED_MAP = 0xA0,
    SS_TAG_NAMED_LIST = 0xC0,
    SS_TAG_SHARED_STRING = 0xE0,
    SS_TAG_KIND = 0xE0,
    SS_TAG_LONG_SIZE = 0x1F,
};
