// Spends its time in functions that are all inlined into `hot`: a method of a template, a function
// in an anonymous namespace, and a lambda.
#include <algorithm>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#define INLINED __attribute__((always_inline))

namespace geometry {
template <typename T> struct Mixer {
    volatile T state;
    INLINED void stir(T value) {
        state = state * 31 + value;
    }
};

namespace {
INLINED inline void stir_twice(Mixer<long> &mixer, long value) {
    mixer.stir(value);
    mixer.stir(value + 1);
}
} // namespace
} // namespace geometry

__attribute__((noinline)) long hot(long rounds) {
    geometry::Mixer<long> mixer{1};
    auto round = [&](long value) INLINED { geometry::stir_twice(mixer, value); };
    for (long i = 0; i < rounds; i++)
        round(i);
    return mixer.state;
}

// Gives the tests many more addresses, in deeply inlined library code.
__attribute__((noinline)) size_t count_distinct(char **begin, char **end) {
    std::vector<std::string> words(begin, end);
    std::sort(words.begin(), words.end(),
              [](const std::string &a, const std::string &b) { return a.size() < b.size(); });
    std::map<std::string, int> counts;
    for (const std::string &word : words)
        counts[word]++;
    return counts.size();
}

int main(int count, char **words) {
    hot(count > 1 ? std::atol(words[1]) : 1);
    return !count_distinct(words, words + count);
}
