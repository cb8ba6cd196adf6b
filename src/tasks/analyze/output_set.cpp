#include "tasks/analyze/output_set.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "core/text.h"
#include "formats/logs/row_reader.h"

namespace spectrad::analyze {
namespace {

namespace fs = std::filesystem;

std::optional<std::pair<dev_t, ino_t>> identity(const fs::path& path, int stream) {
    struct stat facts {};
    if (path == "-" ? ::fstat(stream, &facts) : ::stat(path.c_str(), &facts)) return std::nullopt;
    if (!S_ISREG(facts.st_mode)) return std::nullopt;
    return std::pair{facts.st_dev, facts.st_ino};
}

bool is_log_file(const std::string& path) {
    if (std::error_code error; path == "-" || !fs::is_regular_file(path, error)) return false;
    if (::access(path.c_str(), R_OK) != 0) return false;
    Input input{path};
    return logs::starts_like_log(input);
}

InputError refusal(const std::string& path, std::string_view why) {
    return InputError{fmt::format("cannot write '{}': {}", printable(path), why)};
}

void refuse_same(const fs::path& input, const std::string& output) {
    if (const auto kept = identity(input, STDIN_FILENO);
        kept && identity(output, STDOUT_FILENO) == kept)
        throw refusal(output, fmt::format("it is the input '{}'", printable(input.native())));
}

}  // namespace

std::string extension_of(const std::string& path) {
    return path == "-" ? ".csv" : lower_case(fs::path{path}.extension().native());
}

bool can_be_output(const std::string& path) {
    const auto extension = extension_of(path);
    return path != "-" && (extension == ".png" || extension == ".npy" || extension == ".html" ||
                           (extension == ".csv" && !is_log_file(path)));
}

void OutputSet::protect(const fs::path& input) {
    inputs_.push_back(input);
    for (const auto& path : paths_) refuse_same(input, path);
}

report::OutputFile& OutputSet::open(const std::string& path,
                                    std::initializer_list<std::string_view> extensions,
                                    std::string_view rule) {
    for (const auto& input : inputs_) refuse_same(input, path);
    if (std::ranges::count(extensions, extension_of(path)) == 0) throw refusal(path, rule);
    paths_.push_back(path);
    // `-o out.png *.csv` must not cost the user a week of measurements.
    if (is_log_file(path)) throw refusal(path, "it is a log; name the logs to read before -o");
    auto& file = files_.emplace_back(path);
    if (std::ranges::count(files_, file.target(), &report::OutputFile::target) > 1)
        throw refusal(path, "it is named as an output twice");
    return file;
}

fs::path OutputSet::folder() const {
    for (const auto& file : files_)
        if (!file.target().empty()) return file.target().parent_path();
    return fs::temp_directory_path();
}

void OutputSet::commit() {
    for (auto& file : files_) file.finish();
    for (auto& file : files_) file.commit();
}

}  // namespace spectrad::analyze
