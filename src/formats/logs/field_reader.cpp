#include "formats/logs/field_reader.h"

#include <algorithm>
#include <utility>

namespace spectrad::logs {
namespace {

constexpr std::size_t piece_bytes = std::size_t{64} * 1024;
/// Far longer than any number or date.
constexpr std::size_t longest_field = 256;
constexpr std::string_view gzip_mark = "\x1f\x8b\x08", utf8_mark = "\xef\xbb\xbf";

/// A power cut leaves zeros where the end of a row should be.
bool ends_line(char letter) { return letter == '\n' || letter == '\r' || letter == '\0'; }

/// Commas come last, since a spreadsheet that parts its fields otherwise has them in its numbers.
char separator_of(std::string_view line, int enough_beside_commas) {
    int semicolons = 0, bars = 0, tabs = 0, commas = 0;
    char last = 0;
    for (const char letter : line.substr(0, 128)) {
        if (ends_line(letter)) break;
        semicolons += letter == ';';
        bars += letter == '|';
        tabs += letter == '\t' && last != ',';
        commas += letter == ',';
        last = letter;
    }
    const int enough = commas > 0 ? enough_beside_commas : 1;
    if (semicolons >= enough) return ';';
    if (bars >= enough) return '|';
    if (tabs >= enough) return '\t';
    return commas > 0 ? ',' : ' ';
}

/// Where the field ends. Quotes around more than a date or a number hold a whole row, which a
/// spreadsheet took for one cell, and so they hide no separator.
std::size_t end_of_field(std::string_view text, char separator) {
    constexpr std::size_t longest_quoted = 40;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text[at] == separator || ends_line(text[at])) return at;
        if (text[at] != '"') continue;
        const auto inside = text.substr(at + 1, longest_quoted);
        const auto stop = std::ranges::find_if(
            inside, [](char letter) { return letter == '"' || ends_line(letter); });
        if (stop != inside.end() && *stop == '"') at += stop - inside.begin() + 1;
    }
    return std::string_view::npos;
}

std::string_view bare(std::string_view text) {
    const auto is_wrapping = [](char letter) {
        return letter == ' ' || letter == '\t' || letter == '"' || letter == '\'';
    };
    while (!text.empty() && is_wrapping(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_wrapping(text.back())) text.remove_suffix(1);
    return text;
}

}  // namespace

FieldReader::FieldReader(const std::filesystem::path& path, std::string name, int enough)
    : own_input_{std::make_unique<Input>(path)},
      input_{own_input_.get()},
      name_{std::move(name)},
      enough_{enough} {
    begin();
}

FieldReader::FieldReader(Input& input) : input_{&input}, name_{input.name()} { begin(); }

void FieldReader::begin() {
    if (input_->peek(gzip_mark.size()) == gzip_mark) inflater_.emplace();
    take_first(fetch(*input_));
}

FieldReader::FieldReader(std::string_view start) {
    try {
        take_first(start.starts_with(gzip_mark) ? inflater_.emplace().unpack(start) : start);
    } catch (const InputError&) {
        // Samples may begin like any mark. What was text so far is all there is to go by.
    }
    text_.resize(std::min(text_.find('\0'), text_.size()));
}

FieldReader::Field FieldReader::next() {
    auto rest = ahead();
    if (separator_ == 0) separator_ = separator_of(rest, enough_);
    for (; separator_ == ' ' && rest.starts_with(' '); rest = ahead()) ++begin_;

    const auto stop = end_of_field(rest.substr(0, longest_field), separator_);
    if (stop == std::string_view::npos) {
        begin_ += std::min(rest.size(), longest_field);
        return rest.size() < longest_field ? Field{bare(rest), End::file}
                                           : Field{"?", End::separator};
    }
    begin_ += stop + 1;
    if (rest[stop] == separator_) return {bare(rest.substr(0, stop)), End::separator};
    separator_ = 0;
    if (rest.substr(stop).starts_with("\r\n")) ++begin_;
    return {rest[stop] == '\0' && stop > 0 ? "?" : bare(rest.substr(0, stop)), End::line};
}

std::optional<std::string_view> FieldReader::next_line(std::size_t longest) {
    auto stop = text_.find_first_of("\r\n", begin_);
    // The byte after a CR shows whether an LF belongs to it.
    while ((stop == text_.npos || stop + 1 == text_.size()) && input_ && !ended_) {
        text_.erase(0,
                    std::max(std::exchange(begin_, 0), std::max(text_.size(), longest) - longest));
        take(fetch(*input_));
        stop = text_.find_first_of("\r\n");
    }
    if (begin_ == text_.size()) return std::nullopt;
    const auto line = std::string_view{text_}.substr(begin_, stop - begin_);
    begin_ = stop == text_.npos ? text_.size() : stop + (text_.compare(stop, 2, "\r\n") ? 1 : 2);
    return line;
}

/// More than the longest field, unless the file ends sooner.
std::string_view FieldReader::ahead() {
    while (text_.size() - begin_ <= longest_field && input_ && !ended_) {
        text_.erase(0, std::exchange(begin_, 0));
        take(fetch(*input_));
    }
    return {text_.data() + begin_, text_.size() - begin_};
}

void FieldReader::take_first(std::string_view bytes) {
    decoder_ = TextDecoder{bytes};
    take(bytes);
    if (text_.starts_with(utf8_mark)) text_.erase(0, utf8_mark.size());
}

void FieldReader::take(std::string_view bytes) try {
    ended_ = bytes.empty();
    decoder_.append(bytes, text_);
} catch (const EncodingError& error) {
    throw InputError{name_ + ' ' + error.what()};
}

/// Empty at the end.
std::string_view FieldReader::fetch(Input& input) {
    for (;;) {
        const auto stored = input.peek(piece_bytes);
        if (!inflater_) {
            input.seek(input.position() + stored.size());
            return stored;
        }
        auto rest = stored;
        std::string_view made;
        try {
            made = inflater_->unpack(rest);
        } catch (const InputError& error) {
            throw InputError{name_ + ' ' + error.what()};
        }
        input.seek(input.position() + stored.size() - rest.size());
        if (!made.empty() || stored.empty()) return made;
    }
}

}  // namespace spectrad::logs
