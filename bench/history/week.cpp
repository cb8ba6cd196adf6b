// history_week write FILE FRAMES MAX_MB | read FILE
// A week of 2,048 bins at one spectrum a second, in the daemon's batches of a minute.

#include <fmt/core.h>
#include <sys/resource.h>

#include <cmath>
#include <fstream>
#include <random>

#include "core/clock.h"
#include "core/maxima.h"
#include "formats/history/reader.h"
#include "formats/history/store.h"

namespace {

using namespace spectrad;
using namespace spectrad::history;

constexpr std::int64_t second_ns = 1'000'000'000, hour_s = 3600, week_s = hour_s * 24 * 7;
constexpr std::uint32_t bins = 2048;

/// What this process has passed to write(), journal and all.
double bytes_written() {
    std::ifstream figures{"/proc/self/io"};
    double value = 0;
    for (std::string name; figures >> name >> value && name != "wchar:";) continue;
    return value;
}

/// A passband that droops at its edges, with 40 carriers and a busy tenth that comes and goes.
class Band {
public:
    explicit Band(std::uint64_t frames) : noise_db_(1 << 22), shape_db_(bins) {
        const auto count = static_cast<double>(frames);
        std::gamma_distribution<double> power{count, 1 / count};
        for (auto& db : noise_db_) db = static_cast<float>(10 * std::log10(power(random_)));
        for (std::size_t bin = 0; bin < bins; ++bin)
            shape_db_[bin] = -70 - 6 * std::pow(static_cast<float>(bin) / 1024 - 1, 4.F);
        for (int carrier = 0; carrier < 40; ++carrier)
            shape_db_[random_() % bins] += static_cast<float>(5 + random_() % 40);
    }

    std::vector<float> levels() {
        auto levels = shape_db_;
        const auto* noise = &noise_db_[random_() % (noise_db_.size() - bins)];
        for (auto& level : levels) level += *noise++;
        for (std::size_t bin = 0; bin < bins / 10; bin += 10) {
            const auto db = static_cast<float>(random_() % 2 * (random_() % 40));
            for (auto& level : std::span{levels}.subspan(300 + bin, 8)) level += db;
        }
        return levels;
    }

private:
    std::mt19937 random_{1};
    std::vector<float> noise_db_, shape_db_;
};

void write_week(const char* path, std::uint64_t frames, std::uint64_t most_bytes) {
    const auto layout = std::make_shared<const Layout>(Layout{.bands = {{432e6, 1171.875, bins}},
                                                              .traces = {Trace::mean},
                                                              .unit = "dBFS",
                                                              .rbw_hz = 1758,
                                                              .frame_s = 1.0 / 2344,
                                                              .period_s = 1,
                                                              .precision_db = 0.25});
    const auto run = std::make_shared<const Run>(Run{{"mast", "ism", "1"}});
    Band band{frames};
    Store store{path};
    std::vector<Record> batch;
    for (std::int64_t at_s = 0; at_s < week_s; ++at_s) {
        const auto start_ns = (1'772'000'000 + at_s) * second_ns;
        batch.push_back(
            {run, Row{layout, {start_ns, start_ns + second_ns}, 1, frames, 1, {band.levels()}}});
        if (batch.size() < 60) continue;
        store.append(batch, most_bytes);
        batch.clear();
    }
    const auto kept = static_cast<double>(store.file_bytes()), written = bytes_written();
    fmt::print(
        "{:.0f} MB kept: {:.3f} bytes a value. {:.0f} MB written: {:.2f} for each byte kept\n",
        kept / 1e6, kept / week_s / bins, written / 1e6, written / kept);
}

/// The processor's time for 600 lines, from opening the file on; the least of three tries.
double view_s(const char* path, TimeSpan time) {
    double least_s = HUGE_VAL;
    for (int tries = 0; tries < 3; ++tries) {
        const auto start = std::clock();
        std::vector<float> line(bins, absent);
        Reader{path}.rows(time, time.seconds() / 600, [&](const Row& row) {
            raise_to(line, row.peaks(Trace::mean, 0));
            return true;
        });
        least_s = std::min(least_s, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
    }
    return least_s;
}

long peak_kib() {
    rusage usage{};
    ::getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

void read_week(const char* path) {
    const auto all = Reader{path}.extent().value();
    const double hour = view_s(path, {all.to_ns - hour_s * second_ns, all.to_ns});
    fmt::print("{:.2f} days. The last hour: {:.1f} ms, with {} KiB resident\n",
               all.seconds() / 86'400, hour * 1e3, peak_kib());
    double slowest = 0;
    std::int64_t slowest_span_s = 0;
    for (auto span_s = week_s; span_s >= 1; span_s = span_s * 9 / 10) {
        const auto span_ns = span_s * second_ns, slack_ns = all.to_ns - all.from_ns - span_ns;
        for (const auto from_ns :
             {all.from_ns, all.from_ns + slack_ns / 2, all.from_ns + slack_ns}) {
            const double took = view_s(path, {from_ns, from_ns + span_ns});
            if (took > slowest) slowest = took, slowest_span_s = span_s;
        }
    }
    fmt::print(
        "The week takes {:.2f} times that. The slowest view, of {} s, takes {:.2f}, and "
        "the most resident is {} KiB\n",
        view_s(path, all) / hour, slowest_span_s, slowest / hour, peak_kib());
}

}  // namespace

int main(int count, char** words) try {
    if (count == 5)
        write_week(words[2], std::stoull(words[3]), std::stoull(words[4]) * 1'000'000);
    else if (count == 3)
        read_week(words[2]);
    else
        throw std::runtime_error{"run bench/history/run"};
} catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
