// Finds the ELF files of one binary, and takes only those that are shown to be the right ones.
// It is created on one thread; any may search afterwards.
#pragma once

#include "analyzer/symbols/binary.h"
#include "analyzer/symbols/elf_source.h"

struct file_search;

// Settles which file the binary was.
struct file_search *file_search_create(const struct binary *binary);
void file_search_destroy(struct file_search *search);

// "" if it has none, or if nothing tells.
const char *file_search_build_id(const struct file_search *search);
// Why the file was not found at its path.
const char *file_search_failure(const struct file_search *search);

typedef bool source_test(const struct elf_source *source);

// The first file that passes, or NULL. The search owns it.
const struct elf_source *file_search_find(struct file_search *search, source_test *test);
// The same from debuginfod servers, if the user asked for them.
const struct elf_source *file_search_download(struct file_search *search, source_test *test);
