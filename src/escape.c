#include "src/escape.h"

size_t utf8_decode(const char *text, uint32_t *code_point) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    *code_point = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4)
        return 0;
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    uint32_t value = bytes[0] & (0xffu >> (length + 1));
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3fu);
    }
    if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *code_point = value;
    return length;
}

static bool steers_a_terminal(uint32_t code_point) {
    return code_point < 0x20 || (code_point >= 0x7f && code_point < 0xa0) ||
           (code_point >= 0x2028 && code_point <= 0x202e) ||
           (code_point >= 0x2066 && code_point <= 0x2069);
}

// Eight bytes at a time, for names can be long.
size_t plain_length(const char *text, size_t size) {
    const uint64_t ones = UINT64_MAX / 255;
    size_t plain = 0;
    for (; plain + 8 <= size; plain += 8) {
        uint64_t word;
        memcpy(&word, text + plain, sizeof word);
        // A byte below a space or above '~' gets its top bit from one of the two.
        if (((word - ' ' * ones) | (word + ones)) & 0x80 * ones)
            break;
    }
    while (plain < size && text[plain] >= ' ' && text[plain] <= '~')
        plain++;
    return plain;
}

void escape_for_terminal(struct buffer *out, const char *text) {
    for (const char *end = text + strlen(text); text < end;) {
        size_t plain = plain_length(text, (size_t)(end - text));
        buffer_append(out, text, plain);
        text += plain;
        if (!*text)
            return;
        uint32_t code_point;
        size_t length = utf8_decode(text, &code_point);
        if (length && !steers_a_terminal(code_point)) {
            buffer_append(out, text, length);
            text += length;
        } else {
            buffer_format(out, "\\x%02x", (uint8_t)*text++);
        }
    }
}

void append_shell_word(struct buffer *out, const char *text) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./,:@%";
    if (*text && !text[strspn(text, plain)]) {
        buffer_append_string(out, text);
        return;
    }
    buffer_append_char(out, '\'');
    for (; *text; text++)
        buffer_append_string(out, *text == '\'' ? "'\\''" : (char[]){*text, 0});
    buffer_append_char(out, '\'');
}
