#include "sources/simulated_band.h"

#include <cmath>

#include "support/catch.h"
#include "support/oracle.h"

using namespace spectrad;
using namespace spectrad::test;

namespace {

Bytes first_samples(SimulatedBand band, SampleFormat format, std::size_t count,
                    std::size_t at_a_time) {
    const auto width = bytes_per_sample(format);
    Bytes bytes(count * width);
    for (std::size_t at = 0; at < count; at += at_a_time)
        band.read(std::span{bytes}.subspan(at * width, std::min(at_a_time, count - at) * width));
    return bytes;
}

}  // namespace

TEST_CASE("a seed gives the same samples however they are read, and another seed others") {
    const auto format = GENERATE(from_range(sample_format_names)).value;
    const auto samples = [&](std::uint32_t seed, std::size_t at_a_time) {
        return first_samples({seed, 2.4e6, format}, format, 3000, at_a_time);
    };
    for (const std::size_t at_a_time : {1, 63, 64, 200})
        CHECK((samples(1, at_a_time) == samples(1, 3000)));
    CHECK((samples(0, 3000) != samples(1, 3000)));
}

TEST_CASE("the band has its carriers and its noise at the stated levels, wherever it is tuned") {
    const Job job{.format = GENERATE(SampleFormat::cs16, SampleFormat::cf32),
                  .size = 1024,
                  .hop = 1024,
                  .average = 100};
    const int tuned_bins = GENERATE(0, 37);
    SimulatedBand band{7, 2.4e6, job.format};
    band.tune(tuned_bins / 1024.0);
    const auto bytes = first_samples(band, job.format, job.samples_in(100), 5000);
    const auto mean = exact_spectra(job, decode(bytes, job.format)).at(0).mean;
    const auto db_at = [&](int bin) {
        return 10 * std::log10(mean.at((bin - tuned_bins + 1024) % 1024));
    };
    CHECK(db_at(128) == Approx(-20).margin(0.02));
    CHECK(db_at(176) == Approx(-50).margin(0.2));
    CHECK(db_at(-448) == Approx(-35).margin(0.05));
    // Between the drifting tone and the weak carrier is nothing but the strong one.
    const double noise_db = -50 + 10 * std::log10(1.5 / 1024);
    double total_db = 0;
    for (int bin = 64; bin < 124; ++bin) {
        CHECK(db_at(bin) == Approx(noise_db).margin(2));
        total_db += db_at(bin);
    }
    CHECK(total_db / 60 == Approx(noise_db).margin(0.25));
    double broadcast = 0;
    for (int bin = -290; bin < -120; ++bin) broadcast += std::pow(10, db_at(bin) / 10) / 1.5;
    CHECK(10 * std::log10(broadcast) == Approx(-18).margin(0.05));
}
