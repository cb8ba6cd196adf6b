#pragma once

#include <atomic>
#include <mutex>

#include "core/file_descriptor.h"
#include "sinks/logs/log_file.h"

namespace spectrad::power {

/// The file or pipe that the CSV goes to, behind a log's writer. Unlike a log's file it
/// replaces what was there, as rtl_power's does, and has no index.
class SurveyFile final : public logs::LogFile {
public:
    /// "-" is standard output. A file keeps its content for now. Throws InputError if that is
    /// anything but an earlier survey, and another exception if it cannot be written.
    explicit SurveyFile(std::string path);

    void append(const logs::Record& record, const LogSettings&,
                const std::function<void()>&) override;
    void sync() override;
    /// Empties a file, the first time. That waits for the radio, so that a failed start loses no
    /// earlier survey.
    void begin();
    bool has_reader() const override { return !regular_; }
    /// Whether a pipe's reader has gone.
    bool unheard() const { return unheard_; }

private:
    void open();
    /// Opens the path again if the file has been deleted, moved or replaced.
    void follow();

    const std::string path_;
    FileDescriptor file_;
    std::atomic<bool> regular_ = false;
    std::once_flag begun_;
    std::atomic<bool> unheard_ = false;
};

}  // namespace spectrad::power
