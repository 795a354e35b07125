#include "tests/support/testing.h"

#include "src/escape.h"
#include "src/intern.h"
#include "src/map.h"
#include "src/parse.h"
#include "src/sort.h"

static void sizes_and_durations_read_in_any_usual_spelling(void **state) {
    uint64_t value;
    const char *sizes[] = {"1572864", "1536k", "1.5M", " 1.5 MB ", "1.5MiB"};
    for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
        assert_ok(parse_size(sizes[i], &value));
        assert_int_equal(value, 1572864);
    }
    const char *durations[] = {"0.25", ".25s", "250ms", "250 ms", "250000us"};
    for (size_t i = 0; i < ARRAY_SIZE(durations); i++) {
        assert_ok(parse_duration(durations[i], NS_PER_SECOND, &value));
        assert_int_equal(value, 250 * NS_PER_MS);
    }
    assert_fails(parse_size("12 parsecs", &value), "'12 parsecs' is not a size");
    assert_fails(parse_size("99999999999T", &value), "is not a size");
    assert_fails(parse_duration("-1", 1, &value), "not a length of time");
}

static void lists_tolerate_spaces_and_name_a_bad_item(void **state) {
    AUTO_VECTOR u32_vector ids = {};
    assert_ok(parse_id_list("185, 175 165\n", &ids));
    assert_ok(parse_cpu_list(" 0, 2 - 3\n", &ids));
    assert_int_equal(ids.count, 6);
    assert_memory_equal(ids.items, ((uint32_t[]){185, 175, 165, 0, 2, 3}), 24);
    assert_fails(parse_id_list("1,abc", &ids), "'abc' is not a whole number");
    assert_fails(parse_cpu_list("3-1", &ids), "runs backwards");

    CLEANUP(string_vector_deinit) string_vector names = {};
    split_list("map<int, int>::find, operator<<, main,", &names);
    assert_int_equal(names.count, 3);
    assert_string_equal(names.items[0], "map<int, int>::find");
    assert_string_equal(names.items[1], "operator<<");
}

static void a_misspelt_choice_gets_the_nearest(void **state) {
    const char *keys[] = {"comm", "symbol"};
    size_t index;
    assert_fails(parse_choice("key", "symbl", keys, &index), "did you mean 'symbol'?");
    assert_fails(parse_choice("key", "zzz", keys, &index), "choose from comm, symbol");
}

static void escaping_keeps_text_and_disarms_controls(void **state) {
    CLEANUP(buffer_deinit) struct buffer out = {};
    escape_for_terminal(&out, "é\033[2J\n\xff\xc2\x9b");
    assert_string_equal(buffer_string(&out), "é\\x1b[2J\\x0a\\xff\\xc2\\x9b");
}

static void numbers_are_written_as_printf_writes_them(void **state) {
    CLEANUP(buffer_deinit) struct buffer ours = {}, theirs = {};
    for (uint64_t i = 0, power = 1; i < 100000; i++, power = i % 20 ? power * 10 : 1) {
        const uint64_t numbers[] = {i, i * 10000, power - 1, power, hash_u64(i) >> i % 64, ~i};
        for (size_t j = 0; j < ARRAY_SIZE(numbers); j++) {
            ours.size = theirs.size = 0;
            buffer_append_decimal(&ours, numbers[j]);
            buffer_format(&theirs, "%ju", (uintmax_t)numbers[j]);
            assert_string_equal(buffer_string(&ours), buffer_string(&theirs));
        }
    }
}

static void containers_keep_many_keys_apart(void **state) {
    CLEANUP(map_deinit) struct map map = {};
    struct interner *interner = interner_create(0);
    for (int round = 0; round < 2; round++) {
        for (uint64_t i = 0; i < 100000; i++) {
            map_add(&map, i << 20, i + 1);
            assert_int_equal(intern(interner, &i, sizeof i, nullptr), i);
        }
    }
    assert_int_equal(map.count, 100000);
    assert_int_equal(map_get(&map, 77 << 20), 2 * 78);
    assert_int_equal(*(const uint64_t *)interned_key(interner, 99999).bytes, 99999);
    interner_destroy(interner);
}

static void sorting_is_stable(void **state) {
    uint64_t seed = 1;
    for (size_t count = 1; count < 5000; count *= 3) {
        AUTO_FREE struct keyed *items = allocate_zeroed(count, sizeof *items);
        for (size_t i = 0; i < count; i++)
            items[i] = (struct keyed){random_below(&seed, 300) << 28, i};
        sort_keyed(items, count);
        for (size_t i = 1; i < count; i++)
            assert_true(items[i - 1].key < items[i].key ||
                        (items[i - 1].key == items[i].key && items[i - 1].value < items[i].value));
    }
}

static int sign_of(int64_t number) {
    return (number > 0) - (number < 0);
}

// Long common starts, equal texts, texts that begin others, and bytes above ASCII.
static void ranks_compare_as_their_texts_do(void **state) {
    enum {
        COUNT = 600,
        LONGEST = 30
    };
    char storage[COUNT][LONGEST + 1] = {};
    const char *texts[COUNT];
    uint32_t ranks[COUNT];
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT; i++) {
        for (size_t length = random_below(&seed, LONGEST + 1); length--;)
            storage[i][length] =
                "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa\1b\xff"[random_below(&seed, 36)];
        texts[i] = storage[i];
    }
    rank_texts(texts, COUNT, ranks);
    for (size_t i = 0; i < COUNT; i++)
        for (size_t j = 0; j < COUNT; j++)
            assert_int_equal(sign_of((int64_t)ranks[i] - ranks[j]),
                             sign_of(strcmp(texts[i], texts[j])));
}

static void plain_text_ends_at_any_other_byte_in_any_place(void **state) {
    for (size_t place = 0; place < 19; place++) {
        for (int byte = 0; byte < 256; byte++) {
            char text[] = "~ ~ plain ~~  texts";
            text[place] = (char)byte;
            assert_int_equal(plain_length(text, 19), byte >= ' ' && byte <= '~' ? 19 : place);
        }
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_and_durations_read_in_any_usual_spelling),
        cmocka_unit_test(lists_tolerate_spaces_and_name_a_bad_item),
        cmocka_unit_test(a_misspelt_choice_gets_the_nearest),
        cmocka_unit_test(escaping_keeps_text_and_disarms_controls),
        cmocka_unit_test(numbers_are_written_as_printf_writes_them),
        cmocka_unit_test(containers_keep_many_keys_apart),
        cmocka_unit_test(sorting_is_stable),
        cmocka_unit_test(ranks_compare_as_their_texts_do),
        cmocka_unit_test(plain_text_ends_at_any_other_byte_in_any_place),
    };
    return RUN_TESTS(tests);
}
