#include "tasks/analyze/results.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include "core/text.h"
#include "core/units.h"
#include "formats/logs/row_reader.h"
#include "views/pictures/png.h"

namespace spectrad::analyze {
namespace {

namespace fs = std::filesystem;

std::string extension_of(const std::string& path) {
    return path == "-" ? ".csv" : lower_case(fs::path{path}.extension().native());
}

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

}  // namespace

bool can_be_output(const std::string& path) {
    const auto extension = extension_of(path);
    return path != "-" && (extension == ".png" || extension == ".npy" ||
                           (extension == ".csv" && !is_log_file(path)));
}

Results::Results(const Request& request)
    : request_{request}, layout_{request.width, request.height}, paths_{request.outputs} {
    paths_.insert(paths_.end(), request.waterfalls.begin(), request.waterfalls.end());
    for (const auto& file : request.files) protect(file);
    if (request.reference) protect(*request.reference);
    for (const auto& path : request.outputs) {
        if (extension_of(path) == ".png")
            pictures_.push_back(&open(path));
        else
            spectra_.push_back(open_table(path, "an output's name ends in .png, .csv or .npy"));
    }
    for (const auto& path : request.waterfalls)
        waterfalls_.push_back(open_table(path, "'--waterfall' writes .csv or .npy"));
    if (!wants_picture() && !request.picture_flag.empty())
        throw InputError{
            fmt::format("'{}' is for a picture, and no output ends in .png", request.picture_flag)};
}

report::OutputFile& Results::open(const std::string& path) {
    // `-o out.png *.csv` must not cost the user a week of measurements.
    if (is_log_file(path)) throw refusal(path, "it is a log; name the logs to read before -o");
    auto& file = files_.emplace_back(path);
    if (std::ranges::count(files_, file.target(), &report::OutputFile::target) > 1)
        throw refusal(path, "it is named as an output twice");
    return file;
}

Results::TableFile Results::open_table(const std::string& path, std::string_view refusal_text) {
    const auto extension = extension_of(path);
    if (extension != ".csv" && extension != ".npy") throw refusal(path, refusal_text);
    return {&open(path), extension == ".csv" ? report::TableFormat::csv : report::TableFormat::npy};
}

void Results::protect(const fs::path& input) const {
    const auto kept = identity(input, STDIN_FILENO);
    for (const auto& path : paths_)
        if (kept && identity(path, STDOUT_FILENO) == kept)
            throw refusal(path, fmt::format("it is the input '{}'", printable(input.native())));
}

report::FrequencyScale Results::frequency_scale(std::vector<FrequencyRange> covered) const {
    if (const auto& span = request_.span) {
        const double low = std::ranges::min(covered, {}, &FrequencyRange::start_hz).start_hz;
        const double high = std::ranges::max(covered, {}, &FrequencyRange::stop_hz).stop_hz;
        for (auto& part : covered)
            part = {std::max(part.start_hz, span->low), std::min(part.stop_hz, span->high)};
        std::erase_if(covered, [](const auto& part) { return part.span_hz() <= 0; });
        if (covered.empty())
            throw InputError{
                fmt::format("'--span' holds none of the input's frequencies, which lie between {} "
                            "and {}",
                            format_si(std::round(low), "Hz"), format_si(std::round(high), "Hz"))};
    }
    return layout_.frequency_scale(std::move(covered));
}

fs::path Results::folder() const {
    for (const auto& file : files_)
        if (!file.target().empty()) return file.target().parent_path();
    return fs::temp_directory_path();
}

std::vector<report::Table> Results::waterfall_tables(Trace trace, const Axis& axis) {
    const std::vector<report::Column> columns{
        {"time_s"},
        {"frames"},
        {"start_hz"},
        {"step_hz"},
        {column_name(trace, axis.unit), report::Column::Kind::level, axis.bins}};
    std::vector<report::Table> tables;
    tables.reserve(waterfalls_.size());
    for (const auto& [file, format] : waterfalls_) tables.emplace_back(*file, format, columns);
    return tables;
}

void Results::write_spectrum(const report::Overall& overall, std::string_view unit,
                             bool with_centers) {
    std::vector<report::Column> columns{{"frequency_hz"}};
    for (const auto trace : {Trace::mean, Trace::max})
        columns.push_back({column_name(trace, unit), report::Column::Kind::level});
    if (with_centers) columns.push_back({"center_hz"});

    for (const auto& [file, format] : spectra_) {
        report::Table table{*file, format, columns};
        for (const auto& [band, total] : overall.bands()) {
            for (std::uint32_t bin = 0; bin < band.bins; ++bin) {
                table.add(band.hz(bin));
                table.add(std::array{total.bins[bin].mean_db(), total.bins[bin].max_db()});
                if (with_centers) table.add(total.center_hz);
                table.end_row();
            }
        }
        table.finish();
    }
}

void Results::write_picture(report::Figure figure, const report::Overall& overall,
                            const report::Waterfall& waterfall) {
    if (const auto& reference = request_.reference) {
        figure.title += " over " + fs::path{*reference}.filename().native();
        figure.unit = "dB over reference";
        figure.relative = true;
    }
    if (request_.title) figure.title = *request_.title;
    figure.levels = request_.levels;
    const auto png = report::as_png(report::draw(figure, layout_, overall, waterfall));
    for (auto* const file : pictures_) file->write(png);
}

void Results::commit() {
    for (auto& file : files_) file.finish();
    for (auto& file : files_) file.commit();
}

std::string Results::column_name(Trace trace, std::string_view unit) const {
    if (request_.reference) unit = "db_over_reference";
    auto name = fmt::format("{}_{}", name_of(trace), lower_case(unit));
    if (const auto at = name.find('/'); at != std::string::npos) name.replace(at, 1, "_per_");
    return name;
}

std::string rounded_hz(double hz) { return format_si(std::stod(fmt::format("{:.4g}", hz)), "Hz"); }

std::string counted(std::uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string caption(const std::vector<std::string>& parts) {
    std::string line;
    for (const auto& part : parts) line += (line.empty() ? "" : "  ·  ") + part;
    return line;
}

}  // namespace spectrad::analyze
