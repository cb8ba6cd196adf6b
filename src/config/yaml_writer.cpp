#include <yaml-cpp/emitter.h>

#include "config/tree.h"

namespace spectrad::config {
namespace {

void emit(YAML::Emitter& yaml, const Node& node) {
    if (node.kind == Node::Kind::nothing) {
        yaml << YAML::Null;
    } else if (node.kind == Node::Kind::scalar) {
        yaml << node.text;
    } else {
        const bool is_map = node.kind == Node::Kind::map;
        if (node.children.empty()) yaml << YAML::Flow;
        yaml << (is_map ? YAML::BeginMap : YAML::BeginSeq);
        for (const auto& child : node.children) {
            if (is_map) yaml << child.key;
            emit(yaml, child);
        }
        yaml << (is_map ? YAML::EndMap : YAML::EndSeq);
    }
}

}  // namespace

std::string yaml_of(const Node& root) {
    YAML::Emitter yaml;
    emit(yaml, root);
    return std::string{yaml.c_str()} + '\n';
}

}  // namespace spectrad::config
