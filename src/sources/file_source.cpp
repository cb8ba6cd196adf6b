#include "sources/file_source.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "core/errors.h"
#include "core/file_descriptor.h"
#include "core/log.h"
#include "core/text.h"
#include "sources/paced_source.h"
#include "sources/sample_reader.h"

namespace spectrad {
namespace {

class FileSource final : public Source {
public:
    FileSource(const FileSettings& settings, const Tuning& tuning)
        : settings_{settings},
          from_stdin_{settings.path == "-"},
          name_{from_stdin_ ? "standard input" : "'" + settings.path.string() + "'"} {
        struct stat facts {};
        if (from_stdin_ ? ::fstat(STDIN_FILENO, &facts) : ::stat(settings.path.c_str(), &facts))
            throw cannot_read();
        if (S_ISDIR(facts.st_mode)) throw InputError{name_ + " is a folder"};
        if (!from_stdin_ && ::access(settings.path.c_str(), R_OK)) throw cannot_read();
        regular_ = S_ISREG(facts.st_mode);
        if (settings.loop && !regular_)
            throw InputError{"'loop' needs a file; " + name_ + " is a pipe"};
        if (!settings.format) throw InputError{"set 'format': " + name_ + " does not tell it"};
        if (!tuning.sample_rate_hz)
            throw InputError{"set 'sample_rate': " + name_ + " does not tell it"};

        info_ = {.format = *settings.format,
                 .sample_rate_hz = *tuning.sample_rate_hz,
                 .center_hz = tuning.center_hz.value_or(0)};
        if (regular_ && facts.st_size == 0) throw InputError{name_ + " is empty"};
        if (regular_) info_.samples = facts.st_size / bytes_per_sample(info_.format);
    }

    Pace pace() const noexcept override { return Pace::unpaced; }
    const StreamInfo& info() const noexcept override { return info_; }
    std::string name() const override { return name_; }
    std::string problem() const override { return problem_; }

    void open() override {
        // Without O_NONBLOCK, opening a FIFO would wait for its writer, deaf to signals.
        file_ = FileDescriptor{
            from_stdin_ ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                        : ::open(settings_.path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
        if (!file_) throw cannot_read();
        // A larger pipe wakes both ends less often. Where it is refused, the default works too.
        if (!regular_) ::fcntl(file_.get(), F_SETPIPE_SZ, 1 << 20);
    }

    ReadResult read(std::span<std::byte> into, std::chrono::milliseconds timeout) override {
        auto result = read_once(into, timeout);
        if (result.status == ReadStatus::end_of_stream && settings_.loop) {
            ::lseek(file_.get(), 0, SEEK_SET);
            result = read_once(into, timeout);
        }
        return result;
    }

private:
    ReadResult read_once(std::span<std::byte> into, std::chrono::milliseconds timeout) {
        const auto result = reader_.read(file_.get(), into, bytes_per_sample(info_.format),
                                         regular_ ? std::nullopt : std::optional{timeout});
        if (result.status == ReadStatus::failed) problem_ = cannot_read().what();
        if (result.status == ReadStatus::end_of_stream && reader_.spare_bytes() > 0) {
            if (!std::exchange(warned_of_truncation_, true))
                log::warning("{} ends in the middle of a sample; its last {} byte(s) are left out",
                             name_, reader_.spare_bytes());
            reader_.drop_spare_bytes();
        }
        return result;
    }

    InputError cannot_read() const {
        const auto cause = error_text(errno);
        return InputError{fmt::format("cannot read {}: {}", name_, cause)};
    }

    FileSettings settings_;
    bool from_stdin_;
    std::string name_;
    bool regular_ = false;
    StreamInfo info_;
    FileDescriptor file_;
    SampleReader reader_;
    bool warned_of_truncation_ = false;
    std::string problem_;
};

}  // namespace

std::unique_ptr<Source> make_source(const FileSettings& settings, const Tuning& tuning) {
    std::unique_ptr<Source> source = std::make_unique<FileSource>(settings, tuning);
    return settings.realtime ? paced(std::move(source)) : std::move(source);
}

}  // namespace spectrad
