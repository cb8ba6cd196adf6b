#include "views/pictures/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <array>
#include <atomic>
#include <csignal>
#include <random>
#include <system_error>

#include "core/errors.h"
#include "core/text.h"

namespace spectrad::report {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t buffer_bytes = 256 << 10;

/// The hidden names that exist, for the signal handler.
std::array<std::atomic<const char*>, 64> hidden_names;

void remove_hidden_and_die(int signal) {
    for (const auto& entry : hidden_names)
        if (const char* const name = entry) ::unlink(name);
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

void handle_signals() {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXCPU})
        if (std::signal(signal, remove_hidden_and_die) == SIG_IGN) std::signal(signal, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);  // `ulimit -f` then fails a write, as a full disk does.
}

void replace_hidden_name(const char* old_name, const char* name) noexcept {
    for (auto& entry : hidden_names)
        if (auto* expected = old_name; entry.compare_exchange_strong(expected, name)) return;
}

/// Follows a link to a file that is yet to be made, as the shell's > does.
fs::path resolved(fs::path path) {
    constexpr int most_links = 40;
    std::error_code error;
    for (int links = 0; links < most_links && fs::is_symlink(path, error); ++links)
        path = path.parent_path() / fs::read_symlink(path, error);
    const auto whole = fs::absolute(path, error);
    const auto folder = fs::canonical(whole.parent_path(), error);
    return error ? whole : folder / whole.filename();
}

std::string hidden_name_in(const fs::path& folder) {
    std::random_device random;
    return folder / fmt::format(".spectrad-{:08x}{:08x}", random(), random());
}

}  // namespace

OutputFile::OutputFile(const fs::path& path)
    : name_{path == "-" ? "standard output" : "'" + printable(path.native()) + "'"} {
    handle_signals();
    if (path == "-") {
        file_ = FileDescriptor{::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)};
        return;
    }
    target_ = resolved(path);
    refuse_unfit_target();
    open();
}

OutputFile::~OutputFile() {
    if (hidden_.empty()) return;
    ::unlink(hidden_.c_str());
    replace_hidden_name(hidden_.c_str(), nullptr);
}

void OutputFile::refuse_unfit_target() const {
    struct stat facts {};
    const bool exists = ::stat(target_.c_str(), &facts) == 0;
    if (exists && !S_ISREG(facts.st_mode))
        throw InputError{fmt::format("cannot write {}: it is {}", name_,
                                     S_ISDIR(facts.st_mode) ? "a folder" : "not a regular file")};
    if (exists ? ::access(target_.c_str(), W_OK) != 0 : errno != ENOENT)
        throw InputError{fmt::format("cannot write {}: {}", name_, error_text(errno))};
}

void OutputFile::open() {
    constexpr int flags = O_WRONLY | O_CLOEXEC;
    // A file without a name is given one through /proc.
    if (::access("/proc/self/fd", X_OK) == 0)
        file_ = FileDescriptor{::open(target_.parent_path().c_str(), flags | O_TMPFILE, 0666)};
    if (!file_) {
        take_hidden_name();
        file_ = FileDescriptor{::open(hidden_.c_str(), flags | O_CREAT | O_EXCL, 0666)};
    }
    if (!file_) {
        replace_hidden_name(hidden_.c_str(), nullptr);
        check(errno != ENOSPC && errno != EDQUOT);
        throw InputError{fmt::format("cannot write {}: {}", name_, error_text(errno))};
    }
    if (struct stat old{}; ::stat(target_.c_str(), &old) == 0)
        ::fchmod(file_.get(), old.st_mode & 0777);
}

void OutputFile::take_hidden_name() {
    hidden_ = hidden_name_in(target_.parent_path());
    replace_hidden_name(nullptr, hidden_.c_str());
}

void OutputFile::check(bool succeeded) const {
    if (!succeeded)
        throw std::system_error{errno, std::generic_category(), "cannot write " + name_};
}

void OutputFile::write(std::string_view bytes) {
    if (pending_.size() + bytes.size() < buffer_bytes) {
        pending_ += bytes;
        return;
    }
    flush();
    check(try_write_all(file_.get(), bytes));
}

void OutputFile::flush() {
    check(try_write_all(file_.get(), pending_));
    pending_.clear();
}

void OutputFile::rewrite_start(std::string_view bytes) {
    flush();
    check(::lseek(file_.get(), 0, SEEK_SET) == 0 && try_write_all(file_.get(), bytes) &&
          ::lseek(file_.get(), 0, SEEK_END) >= 0);
}

void OutputFile::finish() {
    flush();
    if (!target_.empty()) check(::fsync(file_.get()) == 0 || errno == EINVAL);
}

void OutputFile::link_to_hidden_name() {
    take_hidden_name();
    check(::linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", file_.get()).c_str(), AT_FDCWD,
                   hidden_.c_str(), AT_SYMLINK_FOLLOW) == 0);
}

void OutputFile::commit() {
    if (target_.empty()) return;
    // A link cannot replace a file, and a rename can.
    if (hidden_.empty()) link_to_hidden_name();
    check(::rename(hidden_.c_str(), target_.c_str()) == 0);
    replace_hidden_name(hidden_.c_str(), nullptr);
    hidden_.clear();
}

FileDescriptor scratch_file(const fs::path& folder) {
    const auto name = hidden_name_in(folder);
    FileDescriptor file{::open(name.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600)};
    if (!file || ::unlink(name.c_str()) != 0)
        throw std::system_error{errno, std::generic_category(),
                                "cannot make a scratch file in '" + folder.native() + "'"};
    return file;
}

}  // namespace spectrad::report
