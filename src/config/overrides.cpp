#include <fmt/core.h>

#include <charconv>

#include "config/yaml_reader.h"
#include "core/settings/section.h"
#include "core/text.h"

namespace spectrad::config {
namespace {

/// Only brackets, braces and quotes make a value YAML, so that `path=-` or a `#` mean themselves.
Node value_of(std::string_view text, const Origin& origin) {
    if (text.find_first_of("[{\"'") == 0 && !text.starts_with("[::"))
        return read_yaml(std::string{text}, origin);
    return {.kind = Node::Kind::scalar, .origin = origin, .text = std::string{text}};
}

Node& item_of(Node& list, std::string_view step, const Origin& origin) {
    std::size_t index = 0;
    const auto parsed = std::from_chars(step.data(), step.data() + step.size(), index);
    if (parsed.ec == std::errc{} && parsed.ptr == step.data() + step.size()) {
        if (index == list.children.size()) list.children.push_back({.origin = origin});
        if (index < list.children.size()) return list.children[index];
    }
    for (auto& item : list.children)
        if (const auto* name = item.find("name"); name && name->text == step) return item;
    throw origin.error(fmt::format("there is no item {} in {}, which has {}, counted from 0",
                                   in_quotes(step), in_quotes(list.key), list.children.size()));
}

Node& child_of(Node& parent, std::string_view step, const Origin& origin) {
    if (parent.kind == Node::Kind::nothing)
        parent.kind = step == "0" ? Node::Kind::list : Node::Kind::map;
    if (parent.kind == Node::Kind::list) return item_of(parent, step, origin);
    if (parent.kind == Node::Kind::scalar)
        throw origin.error(fmt::format("{} is a single value, and has no {}", in_quotes(parent.key),
                                       in_quotes(step)));

    if (const auto rival = alternative_to(step); !rival.empty())
        std::erase_if(parent.children, [&](const Node& entry) { return entry.key == rival; });
    for (auto& entry : parent.children)
        if (entry.key == step) return entry;
    return parent.children.emplace_back(Node{.origin = origin, .key = std::string{step}});
}

}  // namespace

void apply_override(Node& root, std::string_view assignment) {
    const auto equals = assignment.find('=');
    const auto path = trimmed(assignment.substr(0, equals));
    const Origin origin{std::make_shared<std::string>("--set " + printable(path))};
    if (equals == std::string_view::npos)
        throw origin.error("expected KEY=VALUE, such as pipelines.0.fft.size=4096");

    Node* node = &root;
    for (std::size_t start = 0, depth = 1; start <= path.size(); ++depth) {
        const auto step = path.substr(start, path.find('.', start) - start);
        if (step.empty()) throw origin.error("the key has an empty part");
        if (depth > 32) throw origin.error("the key is more than 32 levels deep");
        node = &child_of(*node, step, origin);
        start += step.size() + 1;
    }
    auto value = value_of(trimmed(assignment.substr(equals + 1)), origin);
    value.key = std::move(node->key);
    *node = std::move(value);
}

}  // namespace spectrad::config
