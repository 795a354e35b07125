// The .cgz container, which docs/format.md specifies: chunks, each a header in a skippable zstd
// frame followed by a payload in zstd frames.
#pragma once

#include "src/buffer.h"
#include "src/error.h"

#define CGZ_VERSION 1
#define CGZ_HEADER_SIZE 64
#define CGZ_MAX_PAYLOAD (64 * MIB)
// The ring of sideband records that the recorder made up from /proc.
#define CGZ_NO_RING UINT32_MAX

enum cgz_kind {
    CGZ_EVENTS = 1,
    CGZ_RECORDS = 2,
    CGZ_SIDEBAND = 3,
    CGZ_FACTS = 4,
    CGZ_BLOB = 5,
    CGZ_FLUSH = 6,
    CGZ_END = 7,
    CGZ_PLAINLY_SPLIT_RECORDS = 8, // Only ever read.
    CGZ_SPLIT_RECORDS = 9,         // See cgz_split.h.
};

static inline bool cgz_kind_is_split(uint16_t kind) {
    return kind == CGZ_SPLIT_RECORDS || kind == CGZ_PLAINLY_SPLIT_RECORDS;
}

enum cgz_flag {
    CGZ_REQUIRED = 1 << 0, // A reader that does not know the kind must refuse the file.
};

struct cgz_header {
    uint16_t version;
    uint16_t kind;
    uint32_t flags;
    uint32_t digest; // Of the frames; cgz_write sets it.
    uint32_t ring;   // The CPU of records and sideband; the number of a blob.
    uint64_t sequence;
    uint64_t first_time;
    uint64_t last_time;
    uint32_t packed_size;
    uint32_t size;
};

// How every header, and so every file, begins.
extern const uint8_t cgz_signature[12];

uint32_t cgz_digest(struct span frames);
// False if these CGZ_HEADER_SIZE bytes are no header, or a damaged one.
[[nodiscard]] bool cgz_header_decode(const uint8_t *bytes, struct cgz_header *header);

// Writing takes two steps, so that several threads can pack while one writes. All zeroes is a
// packer ready for use by one thread.
struct cgz_packer {
    struct ZSTD_CCtx_s *context;
    int level;           // zstd's; 0 is its default.
    struct buffer frame; // Has room for the worst case, so that a waiting chunk need not.
};

struct cgz_packed {
    struct cgz_header header;
    struct buffer bytes; // Room for the header, then the frames.
};

struct cgz_writer {
    int fd;
    uint64_t chunks;
    uint64_t size;
};

void cgz_packer_deinit(struct cgz_packer *packer);
// Packs each part into a frame. The caller has set the kind, flags, ring and times in
// `chunk->header`, and its size to what the parts stand for, if that may be more than they are.
[[nodiscard]] struct error *cgz_pack(struct cgz_packer *packer, const struct span *parts,
                                     size_t count, struct cgz_packed *chunk);
[[nodiscard]] struct error *cgz_write(struct cgz_writer *writer, struct cgz_packed *chunk);
