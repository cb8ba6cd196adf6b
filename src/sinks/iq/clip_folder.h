#pragma once

#include <deque>
#include <filesystem>
#include <span>

#include "core/file_descriptor.h"
#include "core/log.h"
#include "formats/recordings/clip.h"

namespace spectrad::iq {

/// A folder of clips, which it keeps under a size by deleting the oldest. One thread at a time.
/// Any call may wait for the disk, and throws std::runtime_error if that fails.
///
/// A clip is ours if its metadata says so, and names a file of that very name and size. So one that
/// was renamed, or whose samples were cut, is neither counted nor deleted.
class ClipFolder {
public:
    /// Makes the folder if need be, and keeps other daemons out of it.
    explicit ClipFolder(std::filesystem::path path);

    /// Catches up with what earlier runs and other programs have done, and deletes what is over.
    void tend(std::uint64_t most_bytes);
    /// Throws unless a clip like the last that was begun could be written now.
    void probe();

    /// Makes room for a draft of at most that size. It ends with commit() or abandon().
    void begin(std::uint64_t bytes);
    void write(std::span<const std::byte> bytes);
    /// Gives the path of the data.
    std::filesystem::path commit(const ClipFacts& clip, ClipNaming naming);
    void abandon() noexcept;

    std::uint64_t bytes_kept() const { return total_.bytes; }

    /// Opens a clip of ours or its metadata for reading, or nothing for any other name. Any thread.
    static FileDescriptor open_own(const std::filesystem::path& folder, const std::string& name);

private:
    struct Size {
        std::uint64_t bytes = 0, on_disk = 0;
    };
    struct Kept {
        std::string name;
        std::uint64_t data_bytes = 0, metadata_bytes = 0;

        Size size() const;
    };

    void attach();
    void recover(const std::filesystem::path& draft);
    static std::optional<Kept> clip_of(const std::filesystem::path& metadata);
    void scan();
    void forget_missing();
    void count(const Kept& clip);
    void make_room(std::uint64_t on_disk);
    void remove(const Kept& clip);
    void note_own_change();

    const std::filesystem::path path_;
    FileDescriptor lock_, draft_;
    std::uint64_t most_bytes_ = UINT64_MAX, draft_bytes_ = 0;
    bool scanned_ = false, changed_by_others_ = false;
    std::filesystem::file_time_type changed_;
    log::RateLimit listing_{std::chrono::seconds{1}};
    std::deque<Kept> kept_;  ///< Oldest first.
    Size total_;
};

}  // namespace spectrad::iq
