#include "cli/analyze/log_text.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "core/text.h"

namespace spectrad::cli::analyze {
namespace {

constexpr std::size_t piece_bytes = std::size_t{64} * 1024;
/// Far longer than any number or date.
constexpr std::size_t longest_field = 256;
constexpr std::string_view gzip_mark = "\x1f\x8b\x08", byte_order_mark = "\xef\xbb\xbf";

bool starts_with_row(std::string_view text) {
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    for (text = trimmed(text); text.starts_with('#');)
        text = trimmed(text.substr(std::min(text.find('\n'), text.size())));
    const auto numbers = text.substr(0, text.find_first_not_of("0123456789-+:.,TZe "));
    // Quiet samples can be any small bytes, commas too, but do not spell a date or a time.
    const auto first = numbers.substr(0, numbers.find(','));
    return first.size() >= 9 && first.find_first_not_of("0123456789") >= 4 &&
           std::ranges::count(numbers, ',') >= 5 && numbers.size() >= 24;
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

    /// Takes from the front of `packed`, and gives the bytes made: nothing if the data are damaged.
    std::optional<std::size_t> unpack(std::string_view& packed, std::span<char> into) {
        // `gzip >>` adds a stream after the last, and some writers pad with zeros.
        if (between_streams_)
            packed.remove_prefix(std::min(packed.find_first_not_of('\0'), packed.size()));
        if (between_streams_ && packed.empty()) return 0;
        stream_.next_in = reinterpret_cast<const Bytef*>(packed.data());
        stream_.avail_in = static_cast<uInt>(packed.size());
        stream_.next_out = reinterpret_cast<Bytef*>(into.data());
        stream_.avail_out = static_cast<uInt>(into.size());
        const int status = inflate(&stream_, Z_NO_FLUSH);
        if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) return std::nullopt;
        packed.remove_prefix(packed.size() - stream_.avail_in);
        const std::size_t made = into.size() - stream_.avail_out;
        between_streams_ = status == Z_STREAM_END;
        if (between_streams_) inflateReset(&stream_);
        return made;
    }

    bool between_streams() const noexcept { return between_streams_; }

private:
    z_stream stream_{};
    bool between_streams_ = false;
};

bool starts_like_log(Input& input) {
    std::array<char, 1024> text{};
    auto start = input.peek(text.size());
    if (!start.starts_with(gzip_mark)) return starts_with_row(start);
    const auto made = LogText::Inflater{}.unpack(start, text);
    return made && starts_with_row({text.data(), *made});
}

LogText::LogText(const std::filesystem::path& path, std::string name)
    : input_{path}, name_{std::move(name)}, buffer_(piece_bytes) {
    if (input_.peek(gzip_mark.size()) == gzip_mark) inflater_ = std::make_unique<Inflater>();
    refill();
    if (std::string_view{buffer_.data(), end_}.starts_with(byte_order_mark))
        begin_ = byte_order_mark.size();
}

LogText::~LogText() = default;

bool LogText::truncated() const noexcept { return inflater_ && !inflater_->between_streams(); }

LogText::Field LogText::next() {
    for (;;) {
        const char* const first = buffer_.data() + begin_;
        const char* const last = buffer_.data() + end_;
        // A power cut leaves zeros where the end of a row should be.
        const char* const stop = std::find_if(first, last, [](char letter) {
            return letter == ',' || letter == '\n' || letter == '\0';
        });
        if (stop != last) {
            begin_ += stop - first + 1;
            if (*stop == '\0' && stop != first) return {"?", End::line};
            return {trimmed({first, stop}), *stop == ',' ? End::comma : End::line};
        }
        if (end_ - begin_ > longest_field) {
            begin_ = end_;
            return {"?", End::comma};
        }
        if (!refill()) return {trimmed({buffer_.data(), std::exchange(end_, 0)}), End::file};
    }
}

bool LogText::refill() {
    std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 0);
    const auto got = fetch(std::span{buffer_}.subspan(end_));
    end_ += got;
    return got > 0;
}

std::size_t LogText::fetch(std::span<char> into) {
    for (;;) {
        const auto stored = input_.peek(into.size());
        if (!inflater_) {
            input_.seek(input_.position() + stored.size());
            return stored.copy(into.data(), into.size());
        }
        auto rest = stored;
        const auto made = inflater_->unpack(rest, into);
        if (!made) throw InputError{name_ + " is damaged: gzip cannot unpack it"};
        input_.seek(input_.position() + stored.size() - rest.size());
        if (*made > 0 || stored.empty()) return *made;
    }
}

}  // namespace spectrad::cli::analyze
