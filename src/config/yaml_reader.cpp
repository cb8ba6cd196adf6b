#include "config/yaml_reader.h"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <optional>
#include <sstream>

#include "config/yaml_quotes.h"
#include "core/text.h"
#include "core/unicode.h"

namespace spectrad::config {
namespace {

constexpr std::size_t deepest = 32;
constexpr std::size_t most_values = 50'000;
constexpr std::size_t most_text_bytes = 8 << 20;
constexpr std::string_view too_deep = "values are nested more than 32 levels deep";

Origin at_line(const Origin& origin, int line) { return {origin.name, origin.line > 0 ? line : 0}; }

/// Editors leave tabs on lines that are otherwise blank, where yaml-cpp takes them for indentation.
void clear_blank_lines(std::string& text) {
    for (std::size_t start = 0; start < text.size();) {
        const auto content = std::min(text.find_first_not_of(" \t", start), text.size());
        if (content == text.size() || std::string_view{"\n#"}.find(text[content]) != text.npos)
            text.replace(start, content - start, content - start, ' ');
        start = std::min(text.find('\n', content), text.size()) + 1;
    }
}

/// yaml-cpp may read a whole bracketed value before it reports any of it, at a hundred times its
/// size in memory; and it takes a tab for indentation as something else, or blames another line.
void check_lines(std::istream& lines, const Origin& origin) {
    std::size_t marks = 0;
    long open_brackets = 0;
    int number = 0;
    for (std::string line; std::getline(lines, line);) {
        ++number;
        const auto content = trimmed(line);
        if (content.empty() || content[0] == '#') continue;
        if (line[line.find_first_not_of(' ')] == '\t')
            throw at_line(origin, number).error("a tab is used for indentation; YAML needs spaces");
        if (content.starts_with("\u00a0") ||
            content.find(":\u00a0") < content.find_first_of("#\"'"))
            throw at_line(origin, number)
                .error(
                    "there is a no-break space, as pasted from a web page; YAML needs a plain one");
        if (line.starts_with("```"))
            throw at_line(origin, number).error("remove this Markdown fence, which is not YAML");
        for (const char c : content) {
            open_brackets += (c == '[' || c == '{') - (c == ']' || c == '}');
            if (std::string_view{"[]{},:?-&*!\"'"}.find(c) == std::string_view::npos) continue;
            if (++marks <= 2 * most_values) continue;
            throw at_line(origin, number)
                .error(open_brackets > long{deepest} ? too_deep : "there are too many values");
        }
    }
}

/// Builds the tree from the parser's events, which is where aliases and depth can be counted.
class TreeBuilder final : public YAML::EventHandler {
public:
    explicit TreeBuilder(Origin origin) : origin_{std::move(origin)} { root_.origin = origin_; }

    Node take_root() { return std::move(root_); }

    void OnDocumentStart(const YAML::Mark&) override {}
    void OnDocumentEnd() override {}

    void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        add({Node::Kind::nothing, at(mark)}, anchor);
    }
    void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  const std::string& value) override {
        check_tag(tag, mark);
        add({.kind = Node::Kind::scalar, .origin = at(mark), .text = value}, anchor);
    }
    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        const auto found = anchored_.find(anchor);
        if (found == anchored_.end())
            throw at(mark).error("an alias refers to a value that contains it");
        add(copy_of(found->second, at(mark)), YAML::NullAnchor);
    }
    void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value) override {
        check_tag(tag, mark);
        open(Node::Kind::list, mark, anchor);
    }
    void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value) override {
        check_tag(tag, mark);
        open(Node::Kind::map, mark, anchor);
    }
    void OnSequenceEnd() override { close(); }
    void OnMapEnd() override { close(); }

private:
    struct Open {
        Node node;
        YAML::anchor_t anchor;
        std::optional<Node> key;
        std::map<std::string, int> key_lines;
        std::vector<Node> merged;
    };

    Origin at(const YAML::Mark& mark) const { return at_line(origin_, mark.line + 1); }

    /// Other programs give meanings to tags such as `!env`. To drop one would change the value.
    void check_tag(std::string_view tag, const YAML::Mark& mark) const {
        constexpr std::string_view standard = "tag:yaml.org,2002:";
        if (tag.empty() || tag == "?" || tag == "!") return;
        const auto spelled = tag.starts_with(standard)
                                 ? fmt::format("!!{}", tag.substr(standard.size()))
                                 : std::string{tag};
        for (const std::string_view plain :
             {"!!str", "!!int", "!!float", "!!bool", "!!timestamp", "!!merge", "!!seq", "!!map"})
            if (spelled == plain) return;
        throw at(mark).error(fmt::format(
            "the YAML tag {} means nothing here; write the value itself, in quotes if it starts "
            "with '!'",
            in_quotes(spelled)));
    }

    void spend(const Node& node, const Origin& where) {
        text_bytes_ += node.key.size() + node.text.size();
        if (++values_ > most_values || text_bytes_ > most_text_bytes)
            throw where.error("there are too many values, once each alias is expanded");
    }

    void spend_on_tree(const Node& node, std::size_t depth, const Origin& where) {
        spend(node, where);
        if (depth > deepest) throw where.error(too_deep);
        for (const auto& child : node.children) spend_on_tree(child, depth + 1, where);
    }

    Node copy_of(const Node& node, const Origin& where) {
        spend_on_tree(node, open_.size(), where);
        return node;
    }

    void open(Node::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
        if (open_.size() == deepest) throw at(mark).error(too_deep);
        open_.push_back({{kind, at(mark)}, anchor});
    }

    void close() {
        auto done = std::move(open_.back());
        open_.pop_back();
        for (auto& map : done.merged)
            for (auto& entry : map.children)
                if (done.key_lines.emplace(entry.key, 0).second)
                    done.node.children.push_back(std::move(entry));
        add(std::move(done.node), done.anchor);
    }

    void add(Node node, YAML::anchor_t anchor) {
        spend(node, node.origin);
        if (anchor != YAML::NullAnchor) anchored_[anchor] = copy_of(node, node.origin);
        if (open_.empty()) return set_root(std::move(node));
        auto& parent = open_.back();
        if (parent.node.kind == Node::Kind::list)
            return parent.node.children.push_back(std::move(node));
        if (!parent.key) return set_key(parent, std::move(node));

        node.key = std::move(parent.key->text);
        node.origin = parent.key->origin;
        parent.key.reset();
        if (node.key == "<<") return merge(parent, std::move(node));
        parent.node.children.push_back(std::move(node));
    }

    void set_root(Node node) {
        if (node.kind == Node::Kind::nothing) return;
        if (root_.kind != Node::Kind::nothing)
            throw node.origin.error("a second YAML document starts here; a config has only one");
        root_ = std::move(node);
    }

    static void set_key(Open& map, Node key) {
        if (key.kind != Node::Kind::scalar) throw key.origin.error("a key must be a plain word");
        const auto [first, is_new] = map.key_lines.emplace(key.text, key.origin.line);
        // A decimal comma in braces makes a key of the digits after it, which is reported as such.
        const bool digits = key.text.find_first_of("0123456789") == 0;
        if (!is_new && !digits)
            throw key.origin.error(fmt::format("repeated key {}; it is first given on line {}",
                                               in_quotes(key.text), std::max(first->second, 1)));
        map.key = std::move(key);
    }

    static void merge(Open& map, Node value) {
        auto maps = value.kind == Node::Kind::list ? std::move(value.children) : std::vector{value};
        for (auto& each : maps) {
            if (each.kind != Node::Kind::map) throw value.origin.error("'<<' merges only maps");
            map.merged.push_back(std::move(each));
        }
    }

    Origin origin_;
    Node root_;
    std::vector<Open> open_;
    std::map<YAML::anchor_t, Node> anchored_;
    std::size_t values_ = 0, text_bytes_ = 0;
};

}  // namespace

Node read_yaml(std::string text, const Origin& origin) {
    try {
        text = decoded_text(std::move(text));
    } catch (const EncodingError& error) {
        throw at_line(origin, error.line()).error(fmt::format("this {}", error.what()));
    }
    clear_blank_lines(text);
    std::istringstream stream{text};
    check_lines(stream, origin);
    if (const auto bad = find_bad_quote(text)) throw at_line(origin, bad->line).error(bad->cause);
    stream.clear();
    stream.seekg(0);

    TreeBuilder builder{origin};
    try {
        YAML::Parser parser{stream};
        while (parser.HandleNextDocument(builder)) continue;
    } catch (const YAML::Exception& error) {
        throw at_line(origin, std::max(error.mark.line + 1, 1))
            .error("this is not valid YAML: " + printable(error.msg));
    }
    return builder.take_root();
}

}  // namespace spectrad::config
