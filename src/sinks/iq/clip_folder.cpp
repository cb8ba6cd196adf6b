#include "sinks/iq/clip_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <system_error>
#include <thread>
#include <tuple>

#include "core/files.h"

namespace spectrad::iq {
namespace {

namespace fs = std::filesystem;

// The data gets its name first and loses it last. Meanwhile the metadata has one of these names, by
// which the next run knows the clip for ours.
constexpr auto data_draft = ".spectrad-data.part", metadata_draft = ".spectrad-meta.part",
               leaving_metadata = ".spectrad-meta.old";

constexpr std::size_t largest_metadata = 8 << 20;

std::uint64_t in_blocks(std::uint64_t bytes) {
    constexpr std::uint64_t block = 4096;
    return (bytes + block - 1) / block * block;
}

void require(bool done) {
    if (!done) throw std::system_error{errno, std::generic_category()};
}

void unlink_if_there(const fs::path& path) {
    require(::unlink(path.c_str()) == 0 || errno == ENOENT);
}

bool is_taken(const fs::path& path) {
    struct stat facts {};
    return ::lstat(path.c_str(), &facts) == 0;
}

FileDescriptor create(const fs::path& path) {
    unlink_if_there(path);
    FileDescriptor file{::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)};
    require(static_cast<bool>(file));
    return file;
}

void flush_to_disk(const FileDescriptor& file) {
    require(::fdatasync(file.get()) == 0 || errno == EINVAL);
}

void rename_to_free(const fs::path& from, const fs::path& to) {
    if (::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return;
    // Network file systems lack the flag.
    require((errno == EINVAL || errno == ENOSYS) && std::rename(from.c_str(), to.c_str()) == 0);
}

}  // namespace

ClipFolder::Size ClipFolder::Kept::size() const {
    return {data_bytes + metadata_bytes, in_blocks(data_bytes) + in_blocks(metadata_bytes)};
}

ClipFolder::ClipFolder(fs::path path) : path_{std::move(path)} {
    attach();
    require(::access(path_.c_str(), W_OK | X_OK) == 0);
}

void ClipFolder::attach() {
    using namespace std::chrono_literals;
    lock_ = {};
    scanned_ = false;
    kept_.clear();
    total_ = {};
    std::error_code error;
    fs::create_directories(path_, error);
    if (error) throw std::system_error{error};
    FileDescriptor folder{::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    require(static_cast<bool>(folder));
    // An output that a reload has just ended may still be writing its last clips.
    const auto deadline = SteadyClock::now() + 1s;
    while (::flock(folder.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        if (SteadyClock::now() > deadline)
            throw std::runtime_error{"another output or daemon keeps its clips there"};
        std::this_thread::sleep_for(20ms);
    }
    lock_ = std::move(folder);
}

void ClipFolder::tend(std::uint64_t most_bytes) {
    most_bytes_ = most_bytes;
    if (!is_file_at(lock_.get(), path_)) attach();
    if (!scanned_) {
        recover(path_ / metadata_draft);
        recover(path_ / leaving_metadata);
        unlink_if_there(path_ / data_draft);
        scan();
        scanned_ = true;
    } else if (fs::last_write_time(path_) != changed_) {
        changed_by_others_ = true;
    }
    if (changed_by_others_ && listing_.allow()) forget_missing();
    make_room(0);
    note_own_change();
}

void ClipFolder::note_own_change() {
    std::error_code ignored;
    changed_ = fs::last_write_time(path_, ignored);
}

/// A kill between a clip's two renames has left its data whole.
void ClipFolder::recover(const fs::path& draft) {
    if (const auto clip = clip_of(draft); clip && clip->data_bytes > 0) {
        const auto metadata = path_ / clip_metadata_name(clip->name);
        if (!is_taken(metadata)) rename_to_free(draft, metadata);
    }
    unlink_if_there(draft);
}

/// Its data may be gone: a decoder that is run for each clip may well delete it.
std::optional<ClipFolder::Kept> ClipFolder::clip_of(const fs::path& metadata) try {
    if (std::error_code error; fs::is_symlink(metadata, error)) return std::nullopt;
    const auto text = read_small_file(metadata, largest_metadata);
    const auto file = clip_file_in(text);
    if (!file) return std::nullopt;
    struct stat data {};
    if (::lstat((metadata.parent_path() / file->name).c_str(), &data) != 0)
        return Kept{file->name, 0, text.size()};
    if (!S_ISREG(data.st_mode) || static_cast<std::uint64_t>(data.st_size) != file->bytes)
        return std::nullopt;
    return Kept{file->name, file->bytes, text.size()};
} catch (const InputError&) {
    return std::nullopt;
}

FileDescriptor ClipFolder::open_own(const fs::path& folder, const std::string& name) {
    if (name.find_first_of(std::string_view{"/\0", 2}) != std::string::npos) return {};
    const auto metadata = clip_metadata_name(name);
    const auto clip = clip_of(folder / metadata);
    if (!clip || clip_metadata_name(clip->name) != metadata) return {};
    if (name != metadata && (name != clip->name || clip->data_bytes == 0)) return {};
    return FileDescriptor{
        ::open((folder / name).c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)};
}

/// By when they were written, since the times in their names may be a recording's.
void ClipFolder::scan() {
    std::vector<std::pair<fs::file_time_type, Kept>> found;
    for (const auto& entry : fs::directory_iterator{path_}) {
        const auto name = entry.path().filename().native();
        auto clip = name.ends_with(clip_metadata_extension) ? clip_of(entry.path()) : std::nullopt;
        if (std::error_code gone; clip && clip_metadata_name(clip->name) == name)
            found.emplace_back(entry.last_write_time(gone), std::move(*clip));
    }
    std::ranges::sort(found, [](const auto& one, const auto& other) {
        return std::tie(one.first, one.second.name) < std::tie(other.first, other.second.name);
    });
    for (auto& clip : found) count(kept_.emplace_back(std::move(clip.second)));
}

void ClipFolder::forget_missing() {
    std::vector<std::string> names;
    for (const auto& entry : fs::directory_iterator{path_})
        names.push_back(entry.path().filename().native());
    std::ranges::sort(names);
    std::erase_if(kept_, [&](const Kept& clip) {
        return !std::ranges::binary_search(names, clip_metadata_name(clip.name));
    });
    total_ = {};
    for (auto& clip : kept_) {
        if (!std::ranges::binary_search(names, clip.name)) clip.data_bytes = 0;
        count(clip);
    }
    changed_by_others_ = false;
}

void ClipFolder::count(const Kept& clip) {
    total_.bytes += clip.size().bytes;
    total_.on_disk += clip.size().on_disk;
}

void ClipFolder::make_room(std::uint64_t on_disk) {
    if (on_disk > most_bytes_) throw std::runtime_error{"a clip is larger than 'max_size'"};
    while (total_.on_disk + on_disk > most_bytes_) {
        remove(kept_.front());
        total_.bytes -= kept_.front().size().bytes;
        total_.on_disk -= kept_.front().size().on_disk;
        kept_.pop_front();
    }
}

void ClipFolder::remove(const Kept& clip) {
    const auto metadata = path_ / clip_metadata_name(clip.name), leaving = path_ / leaving_metadata;
    const auto now = clip_of(metadata);
    if (!now || now->name != clip.name) return;  // Somebody has replaced it meanwhile.
    require(std::rename(metadata.c_str(), leaving.c_str()) == 0);
    if (::unlink((path_ / clip.name).c_str()) != 0 && errno != ENOENT) {
        const std::error_code error{errno, std::generic_category()};
        rename_to_free(leaving, metadata);
        throw std::system_error{error, "cannot delete " + clip.name};
    }
    unlink_if_there(leaving);
}

void ClipFolder::probe() {
    if (fs::space(path_).available < in_blocks(draft_bytes_) + in_blocks(1))
        throw std::system_error{ENOSPC, std::generic_category()};
    const auto file = create(path_ / data_draft);
    unlink_if_there(path_ / data_draft);
    note_own_change();
    require(::pwrite(file.get(), "?", 1, static_cast<off_t>(draft_bytes_)) == 1);
    flush_to_disk(file);
}

void ClipFolder::begin(std::uint64_t bytes) {
    draft_bytes_ = bytes;
    make_room(in_blocks(bytes) + in_blocks(1));
    draft_ = create(path_ / data_draft);
}

void ClipFolder::write(std::span<const std::byte> bytes) {
    require(
        try_write_all(draft_.get(), {reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
}

fs::path ClipFolder::commit(const ClipFacts& clip, ClipNaming naming) {
    flush_to_disk(std::exchange(draft_, {}));
    Kept kept{.data_bytes = clip.samples * clip.type.bytes()};
    // A name that is taken gives way to the next millisecond's, which every reader understands.
    std::int64_t later_ms = 0;
    do {
        kept.name = clip_name(clip, naming, later_ms++);
    } while (is_taken(path_ / kept.name) || is_taken(path_ / clip_metadata_name(kept.name)));

    const auto text = clip_metadata(clip, kept.name);
    kept.metadata_bytes = text.size();
    make_room(kept.size().on_disk);
    const auto metadata = create(path_ / metadata_draft);
    require(try_write_all(metadata.get(), text));
    flush_to_disk(metadata);

    auto data_path = path_ / kept.name;
    const auto metadata_path = path_ / clip_metadata_name(kept.name);
    rename_to_free(path_ / data_draft, data_path);
    try {
        rename_to_free(path_ / metadata_draft, metadata_path);
    } catch (const std::system_error&) {
        ::unlink(data_path.c_str());
        throw;
    }
    count(kept_.emplace_back(std::move(kept)));
    note_own_change();
    return data_path;
}

void ClipFolder::abandon() noexcept {
    draft_ = {};
    if (!lock_) return;
    ::unlinkat(lock_.get(), metadata_draft, 0);
    ::unlinkat(lock_.get(), data_draft, 0);
}

}  // namespace spectrad::iq
