#include "tasks/measure/figures.h"

#include <fmt/core.h>

#include "core/log.h"
#include "core/units.h"

namespace spectrad::measure {
namespace {

double in_db(double ratio) { return 10 * std::log10(ratio); }

/// Power against frequency. It is even within each bin, so that any part of one can be taken.
class Density {
public:
    explicit Density(const BandAverage& average)
        : grid_{grid_of(average.axis())}, values_{average.densities()} {}

    struct Piece {
        double start_hz, width_hz;  ///< The part of the bin that is in the range.
        double bin_hz, density;
    };

    std::vector<Piece> pieces(FrequencyRange range) const {
        std::vector<Piece> pieces;
        for (std::size_t bin = 0; bin < values_.size(); ++bin) {
            const double hz = grid_.hz(bin);
            const double start_hz = std::max(hz - grid_.step_hz / 2, range.start_hz);
            const double width_hz = std::min(hz + grid_.step_hz / 2, range.stop_hz) - start_hz;
            if (width_hz <= 0) continue;
            if (std::isnan(values_[bin]))
                throw InputError{"the spectra have no level at " + format_si(hz, "Hz")};
            pieces.push_back({start_hz, width_hz, hz, values_[bin]});
        }
        return pieces;
    }

    /// Of the bins in that range that have one.
    std::vector<double> levels(FrequencyRange range) const {
        std::vector<double> found;
        for (std::size_t bin = 0; bin < values_.size(); ++bin)
            if (grid_.hz(bin) > range.start_hz && grid_.hz(bin) < range.stop_hz &&
                !std::isnan(values_[bin]))
                found.push_back(values_[bin]);
        return found;
    }

    double power(FrequencyRange range) const {
        double sum = 0;
        for (const auto& piece : pieces(range)) sum += piece.density * piece.width_hz;
        return sum;
    }

    /// From where 0.5% of the power over `floor` lies below, to where as much lies above.
    FrequencyRange occupied(FrequencyRange span, double floor) const {
        const auto all = pieces(span);
        const double tail = 0.005 * (power(span) - floor * span.span_hz());
        const auto reach_hz = [&](bool downwards) {
            double left = tail, hz = 0;
            for (std::size_t at = 0; at < all.size(); ++at) {
                const auto& piece = all[downwards ? all.size() - 1 - at : at];
                const double density = piece.density - floor;
                if (density > 0 && density * piece.width_hz >= left) return hz + left / density;
                left -= density * piece.width_hz;
                hz += piece.width_hz;
            }
            return hz;
        };
        return {span.start_hz + reach_hz(false), span.stop_hz - reach_hz(true)};
    }

private:
    Grid grid_;
    std::vector<double> values_;
};

/// Twice the band, as far as there are bins.
struct Span {
    FrequencyRange whole, inner;
    /// The noise. It is read in the quieter of the outermost twentieths, since the other may hold
    /// a neighbour; or further out if that is lower, since both may hold the signal's own skirts.
    double floor;

    Span(const Question& question, const Axis& axis, const Density& density) {
        const auto edges = grid_of(axis).edges();
        whole = {std::max(question.center_hz - question.width_hz, edges.start_hz),
                 std::min(question.center_hz + question.width_hz, edges.stop_hz)};
        const double end_hz = whole.span_hz() / 20;
        inner = {whole.start_hz + end_hz, whole.stop_hz - end_hz};
        floor = std::min(density.power({whole.start_hz, inner.start_hz}),
                         density.power({inner.stop_hz, whole.stop_hz})) /
                end_hz;
        // The radio's filter lowers the noise towards the band's edges.
        const double reach_hz = 4 * whole.span_hz(), edge_hz = edges.span_hz() / 8;
        auto beyond = density.levels(
            {std::max(whole.start_hz - reach_hz, edges.start_hz + edge_hz), whole.start_hz});
        const auto above = density.levels(
            {whole.stop_hz, std::min(whole.stop_hz + reach_hz, edges.stop_hz - edge_hz)});
        beyond.insert(beyond.end(), above.begin(), above.end());
        if (static_cast<double>(beyond.size()) * axis.step_hz < 2 * end_hz) return;
        const auto median = beyond.begin() + std::ssize(beyond) / 2;
        std::ranges::nth_element(beyond, median);
        floor = std::min(floor, *median);
    }
};

/// NaN if it would be another without the noise, or with a wider span.
double occupied_bandwidth_hz(const Density& density, const Span& span, double rbw_hz) {
    const auto occupied = density.occupied(span.whole, 0);
    if (occupied.start_hz < span.inner.start_hz || occupied.stop_hz > span.inner.stop_hz)
        return NAN;
    const double width_hz = occupied.span_hz();
    const double from_noise_hz = width_hz - density.occupied(span.whole, span.floor).span_hz();
    return std::abs(from_noise_hz) <= std::max(0.02 * width_hz, rbw_hz / 4) ? width_hz : NAN;
}

/// Noise would draw it to the middle of the band, so that is taken off if a signal stands out.
double center_of(const std::vector<Density::Piece>& band, const Question& question, double power,
                 double floor) {
    if (power < 2 * floor * question.width_hz) floor = 0;
    double sum = 0, moment = 0;
    for (const auto& piece : band) {
        const double share = (piece.density - floor) * piece.width_hz;
        sum += share;
        moment += share * (piece.start_hz + piece.width_hz / 2 - question.center_hz);
    }
    return question.center_hz + moment / sum;
}

void hold_against(const Mask& mask, const Question& question, const Density& density,
                  Figures& figures) {
    const double zero_db = mask.unit == "dBr"           ? figures.peak_db
                           : mask.unit == "dBc"         ? figures.power_db
                           : mask.unit.ends_with("/Hz") ? in_db(figures.rbw_hz)
                                                        : 0;
    for (const auto& piece : density.pieces(
             {question.center_hz + mask.lowest_hz(), question.center_hz + mask.highest_hz()})) {
        const double offset_hz = piece.bin_hz - question.center_hz;
        const auto limit_db = mask.limit_at(offset_hz);
        if (!limit_db) continue;
        // The signal cannot be above itself, and its peak would hide the margin everywhere else.
        if (mask.is_relative() && *limit_db >= 0 && std::abs(offset_hz) <= question.width_hz / 2)
            continue;
        const double margin_db = zero_db + *limit_db - in_db(piece.density * figures.rbw_hz);
        if (margin_db >= figures.mask_margin_db) continue;
        figures.mask_margin_db = margin_db;
        figures.mask_worst_hz = piece.bin_hz;
    }
    if (std::isnan(figures.mask_margin_db))
        throw InputError{"the mask is so narrow that it sets no limit on any bin"};
}

}  // namespace

Figures figures_of(const Question& question, const BandAverage& average) {
    const auto& axis = average.axis();
    const Density density{average};
    const Span span{question, axis, density};
    const auto band = density.pieces(question.band());
    const double power = density.power(question.band());
    const auto peak = std::ranges::max(band, {}, [&](const Density::Piece& piece) {
        const bool inside = std::abs(piece.bin_hz - question.center_hz) <= question.width_hz / 2;
        return inside ? piece.density : -1;
    });
    Figures figures{.unit = axis.unit.substr(0, axis.unit.find('/')),
                    .rbw_hz = axis.rbw_hz,
                    .duration_s = average.duration_s(),
                    .power_db = in_db(power),
                    .peak_db = in_db(peak.density * axis.rbw_hz),
                    .peak_hz = peak.bin_hz,
                    .center_hz = center_of(band, question, power, span.floor),
                    .occupied_bandwidth_hz = occupied_bandwidth_hz(density, span, axis.rbw_hz)};

    const auto adjacent_dbc = [&](double shift_hz) -> double {
        const auto channel = question.band(shift_hz);
        if (covers(axis, channel)) return in_db(density.power(channel) / power);
        log::warning("the spectra do not cover the adjacent channel from {}", in_words(channel));
        return NAN;
    };
    if (question.spacing_hz) {
        figures.lower_dbc = adjacent_dbc(-*question.spacing_hz);
        figures.upper_dbc = adjacent_dbc(*question.spacing_hz);
    }
    if (question.mask) hold_against(*question.mask, question, density, figures);
    return figures;
}

}  // namespace spectrad::measure
