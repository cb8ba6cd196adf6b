#include "core/settings/section.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.h"

namespace spectrad::config {

std::string in_quotes(std::string_view text) {
    constexpr std::size_t longest = 80;
    return fmt::format("'{}{}'", printable(text.substr(0, longest)),
                       text.size() > longest ? "..." : "");
}

std::string_view alternative_to(std::string_view key) {
    using Pair = std::pair<std::string_view, std::string_view>;
    for (const auto& [one, other] : {Pair{"average", "interval"}, Pair{"size", "bin_width"},
                                     Pair{"bind", "connect"}, Pair{"gain", "gain_index"}}) {
        if (key == one) return other;
        if (key == other) return one;
    }
    return {};
}

InputError Value::error(std::string_view cause) const {
    return origin().error(fmt::format("'{}' {}", name_, cause));
}

const std::string& Value::text() const {
    if (node_->kind == Node::Kind::list || node_->kind == Node::Kind::map)
        throw error("must be a single value");
    if (node_->text.empty()) throw error("has no value");
    if (node_->text.find('\0') != std::string::npos) throw error("has a NUL character in it");
    return node_->text;
}

bool Value::flag() const {
    const auto word = lower_case(trimmed(text()));
    if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
    if (word == "false" || word == "no" || word == "off" || word == "0") return false;
    throw error(fmt::format("must be true or false, not {}", in_quotes(text())));
}

double Value::quantity(Quantity kind) const {
    const auto& words = text();
    try {
        return parse_quantity(words, kind);
    } catch (const InputError& cause) {
        throw error(fmt::format("cannot be read: {}", cause.what()));
    }
}

double Value::quantity(Quantity kind, double least, double most) const {
    const double value = quantity(kind);
    if (value >= least && value <= most) return value;
    const auto spelled = [kind](double limit) {
        if (kind == Quantity::frequency) return format_si(limit, "Hz");
        return fmt::format("{:.15g}{}", limit, kind == Quantity::duration ? " s" : "");
    };
    throw error(fmt::format("must be from {} to {}, not {}", spelled(least), spelled(most),
                            in_quotes(text())));
}

std::vector<Value> Value::items() const {
    if (node_->kind == Node::Kind::scalar) return {*this};
    if (node_->kind == Node::Kind::map) throw error("must be a list: start each item with '- '");
    if (node_->children.empty()) throw error("is empty");
    std::vector<Value> values;
    values.reserve(node_->children.size());
    for (const auto& child : node_->children) values.emplace_back(child, name_);
    return values;
}

std::size_t Value::choice(std::span<const std::string_view> names) const {
    const auto plain = [](std::string_view name) {
        auto word = lower_case(trimmed(name));
        std::erase_if(word, [](char c) { return c == '-' || c == '_' || c == ' '; });
        return word;
    };
    const auto word = plain(text());
    for (std::size_t i = 0; i < names.size(); ++i)
        if (plain(names[i]) == word) return i;
    const auto guess = closest_spelling(text(), names);
    throw error(fmt::format("must be one of {}, not {}{}", fmt::join(names, ", "),
                            in_quotes(text()),
                            guess ? fmt::format("; did you mean '{}'?", *guess) : ""));
}

Section::Section(const Value& value, std::span<const KeyGroup> groups) : value_{value} {
    const auto& node = value.node();
    if (node.kind == Node::Kind::scalar || node.kind == Node::Kind::list)
        throw value.error("must have keys, each written 'key: value'");
    std::vector<std::string_view> known;
    for (const auto& group : groups)
        known.insert(known.end(), group.keys.begin(), group.keys.end());

    for (const auto& entry : node.children) {
        if (std::ranges::count(known, entry.key) == 0) throw UnknownKey{entry, known};
        const auto rival = alternative_to(entry.key);
        if (const auto* first = rival.empty() ? nullptr : node.find(rival); first && first < &entry)
            throw entry.origin.error(fmt::format("give '{}' or '{}', not both", rival, entry.key));
    }
}

std::optional<Value> Section::find(std::string_view key) const {
    const auto* entry = value_.node().find(key);
    return entry ? std::optional{Value{*entry, entry->key}} : std::nullopt;
}

Value Section::require(std::string_view key) const {
    if (const auto value = find(key)) return *value;
    throw origin().error(fmt::format("the key '{}' is missing", key));
}

bool Section::flag(std::string_view key, bool otherwise) const {
    const auto value = find(key);
    return value ? value->flag() : otherwise;
}

}  // namespace spectrad::config
