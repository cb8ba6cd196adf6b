#include "tasks/analyze/reference.h"

#include "core/text.h"
#include "core/units.h"
#include "formats/history/reader.h"
#include "formats/logs/row_reader.h"
#include "formats/recordings/describe.h"
#include "tasks/analyze/archive.h"
#include "tasks/analyze/recording_run.h"

namespace spectrad::analyze {
namespace {

bool is_named_as_table(const Input& input) {
    const auto name = lower_case(input.path().filename().native());
    return std::ranges::any_of(std::array{".csv", ".csv.gz", ".tsv", ".txt", ".npy"},
                               [&](const char* ending) { return name.ends_with(ending); });
}

/// Logs and spreadsheets round frequencies to the hertz.
double tolerance_hz(const Grid& band) {
    return std::min(std::max(band.step_hz / 100, 1.0), band.step_hz / 4);
}

std::string bins_in_words(std::size_t count, double first_hz, double last_hz, double step_hz) {
    const auto hz = [](double value) { return format_si(std::round(value * 100) / 100, "Hz"); };
    return fmt::format("{} of {} from {} to {}", counted(count, "bin"),
                       format_si(std::stod(fmt::format("{:.6g}", step_hz)), "Hz"), hz(first_hz),
                       hz(last_hz));
}

}  // namespace

Reference::Reference(const Request& request) {
    if (!request.reference) return;
    if (*request.reference == "-" && std::ranges::count(request.files, "-") > 0)
        throw InputError{"standard input cannot be both the input and '--reference'"};
    auto& input = input_.emplace(open_recording(*request.reference));
    name_ = "the reference " + input.name();
    kind_ = logs::starts_like_log(input)                    ? Kind::log
            : history::starts_like_database(input.peek(16)) ? Kind::history
            : is_named_as_table(input)                      ? Kind::table
                                                            : Kind::recording;
}

int Reference::read(const Request& request, OutputSet& outputs) {
    if (!input_) return 0;
    // A time range picks what is compared with the reference, which may be all of the same file.
    auto own = request;
    own.files = {input_->path()};
    own.time = {};
    if (kind_ == Kind::recording) return read_recording(std::move(own), outputs);
    if (kind_ == Kind::table) {
        table_ = read_level_table(input_->path());
    } else {
        own.trace.reset();
        Reference none;
        const auto archive =
            is_log() ? open_logs(own, *input_, outputs, 0) : open_history(own, *input_);
        const auto overview = archive->survey(none, {});
        table_ = means_in(overview.overall, overview.figure.unit);
    }
    if (table_.mean_db.empty()) table_.mean_db = std::move(table_.max_db);
    if (std::ranges::is_sorted(table_.hz, std::greater{})) {
        std::ranges::reverse(table_.hz);
        std::ranges::reverse(table_.mean_db);
    }
    return 0;
}

int Reference::read_recording(Request request, OutputSet& outputs) {
    request.pipeline.name = "reference";
    request.pipeline.spectrum = {.scale = request.pipeline.spectrum.scale};
    RecordingRun run{request, input_.value()};
    for (const auto& file : run.files()) outputs.protect(file);
    run.prepare(request.pipeline);
    report::Overall overall;
    const int status = run.run([&](const Spectra& spectra) {
        const auto& spectrum = spectra.ranges.front();
        const auto mean = spectrum.levels(Trace::mean);
        overall.add(grid_of(spectrum.axis), 0, mean, mean, static_cast<double>(spectra.frames));
    });
    table_ = means_in(overall, run.plan().axis_at_zero.unit);
    return status;
}

void Reference::require_unit(std::string_view unit) const {
    if (input_ && unit != table_.unit && unit != "dB" && table_.unit != "dB")
        throw InputError{fmt::format("{} is in {}, and the input in {}", name_, table_.unit, unit)};
}

std::span<const float> Reference::match(const Grid& band) {
    if (!input_) return {};
    auto found = first_rows_.find(band);
    if (found == first_rows_.end()) {
        const auto row = first_row_of(band);
        if (!row) throw difference_from(band);
        found = first_rows_.emplace(band, *row).first;
        next_row_ = *row + band.bins;
    }
    return std::span{table_.mean_db}.subspan(found->second, band.bins);
}

/// Tunings may overlap, so a bin is known by the run that it stands in, and not by its frequency.
std::optional<std::size_t> Reference::first_row_of(const Grid& band) const {
    const auto& hz = table_.hz;
    const double tolerance = tolerance_hz(band);
    for (std::size_t tried = 0; tried < hz.size(); ++tried) {
        const auto first = (next_row_ + tried) % hz.size();
        if (first + band.bins > hz.size()) continue;
        std::size_t bin = 0;
        while (bin < band.bins && std::abs(hz[first + bin] - band.hz(bin)) <= tolerance) ++bin;
        if (bin == band.bins) return first;
    }
    return std::nullopt;
}

InputError Reference::difference_from(const Grid& band) const {
    const auto& hz = table_.hz;
    const auto [low_hz, high_hz] = std::ranges::minmax(hz);
    const double step_hz = hz.size() > 1 ? (high_hz - low_hz) / double(hz.size() - 1) : 0;
    const auto own = bins_in_words(band.bins, band.start_hz, band.hz(band.bins - 1), band.step_hz);
    bool even = true;
    for (std::size_t row = 1; row < hz.size(); ++row)
        even = even && std::abs(hz[row] - hz[row - 1] - step_hz) < step_hz / 2;
    if (!even)
        return InputError{fmt::format(
            "the axes differ: the input has {}, which are not in that order among the {} of {}",
            own, counted(hz.size(), "bin"), name_)};
    return InputError{fmt::format("the axes differ: the input has {}, and {} has {}", own, name_,
                                  bins_in_words(hz.size(), low_hz, high_hz, step_hz))};
}

void Reference::require_all_matched() const {
    std::vector<char> matched(table_.hz.size());
    for (const auto& [band, row] : first_rows_) std::fill_n(&matched[row], band.bins, 1);
    if (const auto left = std::ranges::find(matched, 0); left != matched.end())
        throw InputError{fmt::format("the axes differ: {} has {} that the input lacks, from {} on",
                                     name_, counted(std::ranges::count(matched, 0), "bin"),
                                     format_si(table_.hz[left - matched.begin()], "Hz"))};
}

std::span<const float> Reference::over(const Grid& band, std::span<const float> levels,
                                       std::vector<float>& room) {
    if (!input_) return levels;
    room.resize(levels.size());
    std::ranges::transform(levels, match(band), room.begin(), std::minus{});
    return room;
}

LevelTable means_in(const report::Overall& overall, std::string_view unit) {
    LevelTable table{std::string{unit}};
    for (const auto& [band, total] : overall.bands()) {
        for (std::uint32_t bin = 0; bin < band.bins; ++bin) {
            table.hz.push_back(band.hz(bin));
            table.mean_db.push_back(total.bins[bin].mean_db());
        }
    }
    return table;
}

}  // namespace spectrad::analyze
