#include "tasks/analyze/results.h"

#include <fmt/core.h>

#include "core/log.h"
#include "core/text.h"
#include "core/units.h"
#include "views/pictures/png.h"

namespace spectrad::analyze {

Results::Results(const Request& request)
    : request_{request}, layout_{request.width, request.height, request.labels.has_value()} {
    for (const auto& file : request.files) protect(file);
    for (const auto& file : {request.reference, request.labels})
        if (file) protect(*file);
    for (const auto& path : request.outputs) {
        auto& file =
            open(path, {".png", ".csv", ".npy"}, "an output's name ends in .png, .csv or .npy");
        if (extension_of(path) == ".png")
            pictures_.push_back(&file);
        else
            spectra_.push_back({&file, format_of(path)});
    }
    for (const auto& path : request.waterfalls)
        waterfalls_.push_back(
            {&open(path, {".csv", ".npy"}, "'--waterfall' writes .csv or .npy"), format_of(path)});
    for (const auto& path : request.series)
        (extension_of(path) == ".png" ? lists_.series_pictures : lists_.series)
            .push_back(&open(path, {".csv", ".png"}, "'--series' writes .csv or .png"));
    for (const auto& path : request.signals)
        lists_.signals.push_back(&open(path, {".csv"}, "'--signals' writes .csv"));
    for (const auto& path : request.emitters)
        lists_.emitters.push_back(&open(path, {".csv"}, "'--emitters' writes .csv"));

    if (!wants_picture() && lists_.series_pictures.empty() && !request.picture_flag.empty())
        throw InputError{
            fmt::format("'{}' is for a picture, and no output ends in .png", request.picture_flag)};
    if (!wants_picture() && (request.span || request.labels))
        throw InputError{fmt::format("'{}' is for the picture that -o writes",
                                     request.span ? "--span" : "--labels")};
    if (request.labels) labels_ = read_band_plan(*request.labels);
}

report::TableFormat Results::format_of(const std::string& path) {
    return extension_of(path) == ".csv" ? report::TableFormat::csv : report::TableFormat::npy;
}

std::vector<FrequencyRange> within_span(const Request& request,
                                        std::vector<FrequencyRange> covered) {
    if (const auto& span = request.span) {
        const auto [low, high] = spanning(covered);
        for (auto& part : covered)
            part = {std::max(part.start_hz, span->low), std::min(part.stop_hz, span->high)};
        std::erase_if(covered, [](const auto& part) { return part.span_hz() <= 0; });
        if (covered.empty())
            throw InputError{
                fmt::format("'--span' holds none of the input's frequencies, which lie between {} "
                            "and {}",
                            format_si(std::round(low), "Hz"), format_si(std::round(high), "Hz"))};
    }
    return covered;
}

void warn_unless_in_view(std::span<const BandLabel> labels, const Panels& panels) {
    for (const auto& [band, label] : labels)
        for (const auto& panel : panels)
            if (band.stop_hz > panel.band.start_hz && band.start_hz < panel.band.stop_hz) return;
    if (!labels.empty())
        log::warning("no band of '--labels' is in view; its first is from {}",
                     in_words(labels.front().band));
}

report::FrequencyScale Results::frequency_scale(std::vector<FrequencyRange> covered) const {
    return layout_.frequency_scale(within_span(request_, std::move(covered)));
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
        figure.title += " over " + std::filesystem::path{*reference}.filename().native();
        figure.unit = "dB over reference";
        figure.relative = true;
    }
    figure.labels = labels_;
    warn_unless_in_view(labels_, waterfall.scale().panels());
    const auto png = report::as_png(report::draw(as_asked(figure), layout_, overall, waterfall));
    for (auto* const file : pictures_) file->write(png);
}

report::Figure Results::as_asked(report::Figure figure) const {
    if (request_.title) figure.title = *request_.title;
    figure.levels = request_.levels;
    return figure;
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
