#include "formats/logs/file_index.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <sstream>
#include <utility>

#include "core/digest.h"
#include "core/files.h"
#include "core/log.h"
#include "formats/logs/file_io.h"

// The index is text. Later versions may add words to a line, and kinds of line.
//
//   spectrad-log-index 1
//   current HEAD_IN_HEX DELETABLE FIRST SINCE ROWS [LEVELS]
//   old TAG BYTES DIGEST [LEVELS]
//   kept TAG LEVELS
//
// LEVELS are any of trace=mean, unit=dBFS, gain_db=29.7 (or auto), calibration=DIGEST and
// clock=utc. The heading's number changes only if a reader that skips what it does not know would
// go wrong.
//
// Changes are appended, so the last `current` holds, and a line without its end is no line.

namespace spectrad::logs {
namespace {

constexpr std::string_view heading = "spectrad-log-index 1";

/// Of the first and last 4 KiB.
std::uint64_t digest_of_ends(int file) {
    constexpr std::size_t part = 4096;
    const auto size = size_of(file);
    return digest_of(read_at(file, 0, part) +
                     read_at(file, size - std::min<std::uint64_t>(size, part), part));
}

/// The NAME=VALUE words in the rest of a line.
std::string levels_in(std::istream& words) {
    std::string levels;
    for (std::string word; words >> word;)
        if (word.find('=') != std::string::npos) levels += (levels.empty() ? "" : " ") + word;
    return levels;
}

std::string line_end(const std::string& levels) {
    return levels.empty() ? "\n" : " " + levels + "\n";
}

std::string to_hex(std::string_view bytes) {
    std::string hex;
    for (const unsigned char byte : bytes) hex += fmt::format("{:02x}", byte);
    return hex;
}

std::string line_of(const FileIndex::Current& current) {
    return fmt::format("current {} {:d} {} {} {}{}", to_hex(current.head), current.deletable,
                       current.first, current.since, current.rows, line_end(current.levels));
}

std::string kept_line(const std::string& tag, const std::string& levels) {
    return "kept " + tag + line_end(levels);
}

/// False if that fails, or if somebody else has changed the file.
bool try_append(const std::filesystem::path& path, std::uint64_t bytes, std::string_view line) {
    const FileDescriptor file{
        ::open(path.c_str(), O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)};
    return file && size_of(file.get()) == bytes && try_write_all(file.get(), line) &&
           ::fdatasync(file.get()) == 0;
}

std::string from_hex(std::string_view hex) {
    std::string bytes;
    for (; hex.size() >= 2; hex.remove_prefix(2)) {
        unsigned char byte = 0;
        std::from_chars(hex.data(), hex.data() + 2, byte, 16);
        bytes += static_cast<char>(byte);
    }
    return bytes;
}

}  // namespace

bool FileIndex::Current::matches(std::string_view start) const {
    start = start.substr(0, head.size());
    const auto written = start.find_last_not_of('\0') + 1;
    return head.starts_with(start.substr(0, written));
}

FileIndex::FileIndex(std::filesystem::path path)
    : path_{std::move(path)},
      index_path_{path_.parent_path() / ("." + path_.filename().string() + ".index")} {
    if (!std::filesystem::exists(index_path_)) return;
    constexpr std::uint64_t largest = 64 << 20;
    const auto file = open_file(index_path_, O_RDONLY | O_NONBLOCK);
    parse(read_at(file.get(), 0, static_cast<std::size_t>(std::min(size_of(file.get()), largest))));
}

void FileIndex::parse(const std::string& text) {
    std::istringstream lines{text};
    std::string line;
    if (!std::getline(lines, line) || line != heading)
        return log::warning("{} is damaged, so the log's earlier files will never be deleted",
                            index_path_.string());
    while (std::getline(lines, line) && !lines.eof()) {
        std::istringstream words{line};
        std::string kind, word;
        words >> kind >> word;
        if (Current now{from_hex(word)};
            kind == "current" && words >> now.deletable >> now.first >> now.since >> now.rows) {
            now.levels = levels_in(words);
            current_ = now;
        }
        if (Old old{word}; kind == "old" && words >> old.bytes >> old.digest &&
                           word.find_first_not_of("0123456789-_") == std::string::npos)
            old_.push_back(old);
        if (kind == "old" || kind == "kept") levels_[word] = levels_in(words);
    }
}

std::string FileIndex::levels_of(const std::string& tag) const {
    const auto found = levels_.find(tag);
    return found == levels_.end() ? "" : found->second;
}

/// A rewrite waits until the index has doubled, so that all the writing is in proportion to the
/// number of files. Within one block it costs no more than an append.
void FileIndex::save(const std::string& line) {
    const auto known_bytes = std::exchange(bytes_, 0);
    const bool appends = known_bytes > 4096 && known_bytes < 2 * rewritten_bytes_;
    if (appends && try_append(index_path_, known_bytes, line))
        bytes_ = known_bytes + line.size();
    else
        rewrite(line);
}

void FileIndex::rewrite(const std::string& new_line) {
    forget_missing();
    auto text = fmt::format("{}\n", heading);
    const bool is_current = new_line.starts_with("current");
    text += is_current ? new_line : current_ ? line_of(*current_) : "";
    listed_.clear();
    for (const auto& old : old_) {
        text += line_for(old, levels_of(old.tag));
        listed_.insert(old.tag);
    }
    for (const auto& [tag, levels] : levels_)
        if (!levels.empty() && listed_.insert(tag).second) text += kept_line(tag, levels);
    if (!is_current) text += new_line;
    replace_file(index_path_, text);
    bytes_ = rewritten_bytes_ = text.size();
}

void FileIndex::set_current(const Current& current) {
    save(line_of(current));
    current_ = current;
}

void FileIndex::add_old(const std::string& tag, std::optional<int> file) {
    if (listed_.contains(tag)) bytes_ = 0;  // The line of the name's last bearer must go.
    const auto levels = current_ ? current_->levels : "";
    const Old old{tag, file ? size_of(*file) : 0, file ? digest_of_ends(*file) : 0};
    save(file ? line_for(old, levels) : kept_line(tag, levels));
    listed_.insert(tag);
    levels_[tag] = levels;
    if (file) old_.push_back(old);
    if (std::exchange(any_resists_, false))
        for (auto& earlier : old_) earlier.resists = false;
}

std::string FileIndex::line_for(const Old& old, const std::string& levels) {
    return fmt::format("old {} {} {}{}", old.tag, old.bytes, old.digest, line_end(levels));
}

std::filesystem::path FileIndex::old_path(std::string_view tag) const {
    return path_.parent_path() /
           fmt::format("{}-{}{}", path_.stem().string(), tag, path_.extension().string());
}

void FileIndex::forget_missing() {
    std::erase_if(old_, [this](const Old& old) {
        struct stat facts {};
        return ::lstat(old_path(old.tag).c_str(), &facts) != 0
                   ? errno == ENOENT
                   : !S_ISREG(facts.st_mode) ||
                         static_cast<std::uint64_t>(facts.st_size) != old.bytes;
    });
    std::erase_if(levels_, [this](const auto& kept) {
        const auto path = old_path(kept.first).string();
        return ::access(path.c_str(), F_OK) != 0 && ::access((path + ".gz").c_str(), F_OK) != 0;
    });
}

void FileIndex::delete_if_unchanged(const Old& old) const {
    const auto path = old_path(old.tag);
    if (digest_of_ends(open_file(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK).get()) != old.digest)
        log::warning("{} has been changed, so it is kept and not counted", path.string());
    else if (::unlink(path.c_str()) != 0)
        fail_to("delete it");
}

void FileIndex::trim_to(std::uint64_t bytes) {
    const auto total = [this] {
        std::uint64_t sum = 0;
        for (const auto& old : old_) sum += old.resists ? 0 : old.bytes;
        return sum;
    };
    if (total() <= bytes) return;
    forget_missing();
    // The index is not saved here, which a full disk would prevent. Missing files do it no harm.
    for (auto left = total(); left > bytes;) {
        const auto oldest = std::ranges::find(old_, false, &Old::resists);
        left -= oldest->bytes;
        try {
            delete_if_unchanged(*oldest);
            old_.erase(oldest);
        } catch (const std::system_error& error) {
            // A bad block in last month's file must not end the log.
            oldest->resists = any_resists_ = true;
            log::warning("{} is kept and not counted: {}", old_path(oldest->tag).string(),
                         error.what());
        }
    }
}

}  // namespace spectrad::logs
