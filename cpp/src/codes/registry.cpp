#include "codes/registry.hpp"

namespace ecoc {
namespace {

// Not std::tolower, which follows the locale.
std::string lower_case(std::string text) {
    for (char& c : text)
        if (c >= 'A' && c <= 'Z') c = char(c - 'A' + 'a');
    return text;
}

std::string without_underscores(std::string text) {
    text.erase(std::remove(text.begin(), text.end(), '_'), text.end());
    return text;
}

const std::string* find_name(const std::string& kind, const std::string& name,
                             const std::vector<std::string>& known) {
    const std::string lower = lower_case(name), loose = without_underscores(lower);
    for (const std::string& candidate : known)
        if (candidate == lower) return &candidate;
    for (const std::string& candidate : known) {
        const std::string stem = without_underscores(candidate);
        if (loose == stem || loose == "ecoc" + stem + kind) return &candidate;
    }
    return nullptr;
}

}  // namespace

std::string join_names(const std::vector<std::string>& names) {
    std::string joined;
    for (const std::string& name : names) joined += (joined.empty() ? "" : ", ") + name;
    return joined;
}

bool is_auto(const std::string& name) { return lower_case(name) == "auto"; }

std::string resolve_name(const std::string& kind, const std::string& name,
                         const std::vector<std::string>& known) {
    if (const std::string* found = find_name(kind, name, known)) return *found;
    refuse("unknown " + kind + " '" + name + "'; the known ones are " + join_names(known));
}

std::string name_to_register(const std::string& kind, const std::string& name,
                             const std::vector<std::string>& built_in) {
    const std::string lower = lower_case(name);
    if (lower.empty() ||
        lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-.") != std::string::npos)
        refuse("'" + name + "' can't be registered: use letters, digits, '_', '-' and '.'");
    if (is_auto(name) || find_name(kind, name, built_in))
        refuse("'" + name + "' is a built-in " + kind + " and can't be replaced");
    return lower;
}

}  // namespace ecoc
