#include "tasks/power/survey_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "core/errors.h"
#include "core/files.h"
#include "core/log.h"
#include "core/text.h"
#include "formats/logs/file_index.h"
#include "formats/logs/file_io.h"
#include "formats/logs/origin.h"

namespace spectrad::power {
namespace {

/// What the file is, unless it is an earlier survey by this command or by rtl_power.
std::optional<std::string_view> foreign_content(const std::string& path) {
    const auto head =
        logs::read_at(logs::open_file(path, O_RDONLY).get(), 0, logs::FileIndex::head_bytes);
    if (!logs::parse_row_stamp(head)) return "holds something other than a survey";
    if (logs::LogOrigins{}.of(path).indexed) return "is one of the daemon's logs";
    return std::nullopt;
}

}  // namespace

SurveyFile::SurveyFile(std::string path) : path_{std::move(path)} { open(); }

void SurveyFile::open() {
    const bool named = path_ != "-";
    FileDescriptor file{named ? ::open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666)
                              : ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)};
    const auto refusal = [this](std::string_view cause) {
        return fmt::format("cannot write {}: {}", path_, cause);
    };
    struct stat facts {};
    if (!file || ::fstat(file.get(), &facts) != 0)
        throw std::runtime_error{refusal(error_text(errno))};
    if (named && S_ISBLK(facts.st_mode)) throw InputError{refusal("it is a disk")};
    if (named && S_ISREG(facts.st_mode)) {
        if (!logs::try_lock(file.get()))
            throw std::runtime_error{refusal(logs::PathInUse{}.what())};
        if (const auto what = facts.st_size > 0 ? foreign_content(path_) : std::nullopt)
            throw InputError{refusal(fmt::format("it {}; name another file, or delete it", *what))};
    }
    regular_ = S_ISREG(facts.st_mode);
    file_ = std::move(file);
}

void SurveyFile::follow() {
    if (is_file_at(file_.get(), path_)) return;
    sync();
    std::error_code error;  // Opening will tell.
    std::filesystem::create_directories(std::filesystem::path{path_}.parent_path(), error);
    open();
    log::info("{} was deleted, moved or replaced; going on in a file of that name", path_);
}

void SurveyFile::sync() {
    if (regular_) logs::sync_data(file_.get());
}

void SurveyFile::begin() {
    std::call_once(begun_, [this] {
        if (regular_ && path_ != "-") logs::cut_to(file_.get(), 0);
    });
}

void SurveyFile::append(const logs::Record& record, const LogSettings&,
                        const std::function<void()>&) {
    begin();
    if (regular_ && path_ != "-") follow();
    const auto before = regular_ ? logs::size_of(file_.get()) : 0;
    // After a truncation, the old offset would leave a hole of zeros.
    if (regular_) ::lseek(file_.get(), 0, SEEK_END);
    try {
        record.print([this](std::string_view text) { logs::write_all(file_.get(), text); });
    } catch (const std::system_error& error) {
        if (error.code() == std::errc::broken_pipe) {
            unheard_ = true;
            return;
        }
        if (regular_) logs::cut_to(file_.get(), before);
        throw;
    }
}

}  // namespace spectrad::power
