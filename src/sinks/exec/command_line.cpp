#include "sinks/exec/command_line.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>

#include "formats/wire.h"

namespace spectrad::exec {
namespace {

/// Only a name in braces is a field, so that JSON needs no escapes. Nor does a shell's `${name}`,
/// and `{{name}}` stands for `{name}` itself.
std::string with_fields(std::string_view word,
                        const std::function<std::string(const std::string&)>& value_of) {
    constexpr std::string_view letters =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    std::string result;
    for (std::size_t at = 0; at < word.size();) {
        const auto rest = word.substr(at);
        const std::size_t braces = rest.starts_with("{{") ? 2 : rest.starts_with('{');
        const auto end = braces ? rest.find_first_not_of(letters, braces) : 0;
        if (braces == 0 || end == rest.npos || end == braces || letters.find(rest[braces]) > 52 ||
            rest.substr(end, braces) != std::string_view{"}}", braces} ||
            (at > 0 && word[at - 1] == '$')) {
            result += word[at++];
            continue;
        }
        const std::string name{rest.substr(braces, end - braces)};
        result += braces == 2 ? '{' + name + '}' : value_of(name);
        at += end + braces;
    }
    return result;
}

bool has_field(std::string_view word) {
    bool found = false;
    with_fields(word, [&](const std::string& name) {
        found = true;
        return name;
    });
    return found;
}

void check_fields(const config::Value& argument, const Event& example) {
    const auto header = json_of(Identity{}, example);
    with_fields(argument.node().text, [&](const std::string& name) {
        if (header.contains(name)) return name;
        std::string known;
        for (auto field = header.begin(); field != header.end(); ++field)
            known += (known.empty() ? "" : ", ") + field.key();
        throw argument.error(
            fmt::format("has {{{0}}}, which the event '{1}' lacks; its fields are {2}. For the "
                        "braces themselves, write {{{{{0}}}}}",
                        name, kind_of(example), known));
    });
}

}  // namespace

std::vector<std::string> read_command(const config::Value& list,
                                      std::span<const std::string_view> kinds) {
    using Kind = config::Node::Kind;
    if (list.node().kind == Kind::scalar && list.text().find(' ') != std::string::npos)
        throw list.error("must be a list, such as [rtl_433, -r, \"{path}\"]: no shell splits it");
    std::vector<std::string> words;
    for (const auto& item : list.items()) {
        if (item.node().kind != Kind::scalar)
            throw item.error("has an item that YAML does not take for text; put it in quotes");
        words.push_back(item.node().text.empty() && !words.empty() ? "" : item.text());
        if (words.size() == 1 && has_field(words[0]))
            throw item.error("cannot take the name of its program from an event");
        if (words.size() == 1 && words[0].starts_with("~/"))
            throw item.error("starts with '~', which only a shell expands");
        for (const auto& example : event_of_each_kind())
            if (std::ranges::count(kinds, kind_of(example)) > 0) check_fields(item, example);
    }
    return words;
}

std::vector<std::string> filled(std::vector<std::string> words,
                                const nlohmann::ordered_json& fields) {
    for (auto& word : words)
        word = with_fields(word, [&](const std::string& name) -> std::string {
            const auto field = fields.find(name);
            if (field == fields.end() || field->is_null()) return {};
            return field->is_string() ? field->get<std::string>() : field->dump();
        });
    return words;
}

bool has_field_in_script(const std::vector<std::string>& words) {
    return words.size() > 2 && words[0].ends_with("sh") && words[1].starts_with('-') &&
           words[1].ends_with('c') && has_field(words[2]);
}

}  // namespace spectrad::exec
