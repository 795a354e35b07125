// Names in a trace are whatever bytes a program chose. These functions keep them inert.
#pragma once

#include "src/buffer.h"

// How many of the first `size` bytes are printable ASCII, up to the first that is not.
size_t plain_length(const char *text, size_t size);
// Appends `text` with control characters, direction overrides and invalid UTF-8 written as \xNN.
void escape_for_terminal(struct buffer *out, const char *text);
// Appends `text` so that a shell reads it as one word.
void append_shell_word(struct buffer *out, const char *text);
// The length of the valid UTF-8 character at `text`, or 0 if there is none.
size_t utf8_decode(const char *text, uint32_t *code_point);
