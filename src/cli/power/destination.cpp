#include "cli/power/destination.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "core/errors.h"
#include "core/text.h"
#include "outputs/logs/file_io.h"

namespace spectrad::cli::power {

class Destination::File final : public logs::LogFile {
public:
    explicit File(std::shared_ptr<Destination> owner) : owner_{std::move(owner)} {}

    void append(const logs::Record& record, const LogSettings&,
                const std::function<void()>&) override {
        owner_->append(record);
    }
    void sync() override {
        if (owner_->regular_) logs::sync_data(owner_->file_.get());
    }

private:
    std::shared_ptr<Destination> owner_;
};

Destination::Destination(std::string path) : path_{std::move(path)} {
    file_ =
        FileDescriptor{path_ == "-" ? ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)
                                    : ::open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666)};
    struct stat facts {};
    if (!file_ || ::fstat(file_.get(), &facts) != 0) {
        const auto cause = error_text(errno);
        throw std::runtime_error{fmt::format("cannot write {}: {}", path_, cause)};
    }
    regular_ = S_ISREG(facts.st_mode);
    if (regular_ && path_ != "-" && !logs::try_lock(file_.get()))
        throw std::runtime_error{
            fmt::format("cannot write {}: {}", path_, logs::PathInUse{}.what())};
}

std::shared_ptr<logs::LogWriter> Destination::start_writer() {
    // A pager may take its time, and the user can end the wait with a signal.
    const logs::LogWriter::Limits limits{.patience = SteadyClock::duration::max()};
    return logs::LogWriter::start(
        {.path = path_ == "-" ? "standard output" : path_}, limits,
        [self = shared_from_this()](const LogSettings&) { return std::make_unique<File>(self); });
}

void Destination::begin() {
    std::call_once(begun_, [this] {
        if (regular_ && path_ != "-") logs::cut_to(file_.get(), 0);
    });
}

void Destination::append(const logs::Record& record) {
    begin();
    const auto before = regular_ ? logs::size_of(file_.get()) : 0;
    try {
        record.print([this](std::string_view text) { logs::write_all(file_.get(), text); });
    } catch (const std::system_error& error) {
        if (error.code() == std::errc::broken_pipe) {
            unheard_ = true;
            return;
        }
        if (regular_) {
            logs::cut_to(file_.get(), before);
            ::lseek(file_.get(), static_cast<off_t>(before), SEEK_SET);
        }
        throw;
    }
}

}  // namespace spectrad::cli::power
