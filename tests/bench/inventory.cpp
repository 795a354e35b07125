// Gives a compiler a few seconds of templates to work through.
#include <fstream>
#include <regex>
#include <set>
#include <unordered_map>
#include <variant>

using Value = std::variant<long, double, std::string>;

std::unordered_map<std::string, std::set<Value>> read_inventory(const char *path) {
    std::unordered_map<std::string, std::set<Value>> stock;
    const std::regex entry(R"((\w+)\s*=\s*(?:(\d+)|(\d*\.\d+)|(.*)))");
    std::ifstream file(path);
    std::smatch parts;
    for (std::string line; std::getline(file, line);) {
        if (!std::regex_match(line, parts, entry))
            continue;
        stock[parts[1]].insert(parts[2].matched   ? Value(std::stol(parts[2]))
                               : parts[3].matched ? Value(std::stod(parts[3]))
                                                  : Value(parts[4].str()));
    }
    return stock;
}
