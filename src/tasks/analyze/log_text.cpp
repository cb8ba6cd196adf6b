#include "tasks/analyze/log_text.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>

namespace spectrad::analyze {
namespace {

constexpr std::size_t piece_bytes = std::size_t{64} * 1024;
/// Far longer than any number or date.
constexpr std::size_t longest_field = 256;
constexpr std::string_view gzip_mark = "\x1f\x8b\x08", utf8_mark = "\xef\xbb\xbf";

/// A power cut leaves zeros where the end of a row should be.
bool ends_line(char letter) { return letter == '\n' || letter == '\r' || letter == '\0'; }

/// Commas come last, since a spreadsheet that parts its fields otherwise has them in its numbers.
char separator_of(std::string_view line) {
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
    const int enough = commas > 0 ? 4 : 1;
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

class LogText::Inflater {
public:
    Inflater() {
        constexpr int with_gzip_header = 16;
        if (inflateInit2(&stream_, MAX_WBITS + with_gzip_header) != Z_OK) throw std::bad_alloc{};
    }
    Inflater(const Inflater&) = delete;
    Inflater& operator=(const Inflater&) = delete;
    ~Inflater() { inflateEnd(&stream_); }

    /// Takes from the front of `packed`. The bytes made last until the next call; there is nothing
    /// if the data are damaged.
    std::optional<std::string_view> unpack(std::string_view& packed) {
        // `gzip >>` adds a stream after the last, and some writers pad with zeros.
        if (between_streams_)
            packed.remove_prefix(std::min(packed.find_first_not_of('\0'), packed.size()));
        if (between_streams_ && packed.empty()) return "";
        stream_.next_in = reinterpret_cast<const Bytef*>(packed.data());
        stream_.avail_in = static_cast<uInt>(packed.size());
        stream_.next_out = reinterpret_cast<Bytef*>(made_.data());
        stream_.avail_out = static_cast<uInt>(made_.size());
        const int status = inflate(&stream_, Z_NO_FLUSH);
        if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) return std::nullopt;
        packed.remove_prefix(packed.size() - stream_.avail_in);
        const std::string_view made{made_.data(), made_.size() - stream_.avail_out};
        between_streams_ = status == Z_STREAM_END;
        if (between_streams_) inflateReset(&stream_);
        return made;
    }

    bool between_streams() const noexcept { return between_streams_; }

private:
    z_stream stream_{};
    std::vector<char> made_ = std::vector<char>(piece_bytes);
    bool between_streams_ = false;
};

LogText::LogText(const std::filesystem::path& path, std::string name) : name_{std::move(name)} {
    auto& input = input_.emplace(path);
    if (input.peek(gzip_mark.size()) == gzip_mark) inflater_ = std::make_unique<Inflater>();
    take_first(fetch(input));
}

LogText::LogText(std::string_view start) {
    if (start.starts_with(gzip_mark))
        take_first(Inflater{}.unpack(start).value_or(""));
    else
        take_first(start);
    text_.resize(std::min(text_.find('\0'), text_.size()));
}

LogText::~LogText() = default;

bool LogText::truncated() const noexcept { return inflater_ && !inflater_->between_streams(); }

LogText::Field LogText::next() {
    auto rest = ahead();
    if (separator_ == 0) separator_ = separator_of(rest);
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

/// More than the longest field, unless the file ends sooner.
std::string_view LogText::ahead() {
    while (text_.size() - begin_ <= longest_field && input_ && !ended_) {
        text_.erase(0, std::exchange(begin_, 0));
        take(fetch(*input_));
    }
    return {text_.data() + begin_, text_.size() - begin_};
}

void LogText::take_first(std::string_view bytes) {
    if (bytes.starts_with("\xff\xfe")) utf16_ = std::endian::little;
    if (bytes.starts_with("\xfe\xff")) utf16_ = std::endian::big;
    take(bytes);
    if (text_.starts_with(utf8_mark)) text_.erase(0, utf8_mark.size());
}

void LogText::take(std::string_view bytes) {
    ended_ = bytes.empty();
    (utf16_ ? undecoded_ : text_) += bytes;
    if (!utf16_) return;
    std::u16string units(undecoded_.size() / 2, 0);
    const std::size_t high = utf16_ == std::endian::big ? 0 : 1;
    const auto byte = [this](std::size_t at) { return static_cast<unsigned char>(undecoded_[at]); };
    for (std::size_t at = 0; at < units.size(); ++at)
        units[at] = static_cast<char16_t>(byte(2 * at + high) << 8 | byte(2 * at + 1 - high));
    undecoded_.erase(0, 2 * units.size());
    text_ += boost::locale::conv::utf_to_utf<char>(units);
}

/// Empty at the end.
std::string_view LogText::fetch(Input& input) {
    for (;;) {
        const auto stored = input.peek(piece_bytes);
        if (!inflater_) {
            input.seek(input.position() + stored.size());
            return stored;
        }
        auto rest = stored;
        const auto made = inflater_->unpack(rest);
        if (!made) throw InputError{name_ + " is damaged: gzip cannot unpack it"};
        input.seek(input.position() + stored.size() - rest.size());
        if (!made->empty() || stored.empty()) return *made;
    }
}

}  // namespace spectrad::analyze
