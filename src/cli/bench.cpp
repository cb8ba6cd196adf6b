#include "diagnosis/bench.h"

#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "cli/quantity_flag.h"
#include "cli/standard_output.h"
#include "diagnosis/findings.h"
#include "views/progress.h"

namespace spectrad::cli {
namespace {

using namespace diagnosis;

struct BenchArguments {
    bool json = false;
    std::string size = "2048", duration = "2s", opencl_library;
};

struct Report {
    Job job;
    std::vector<BenchRow> rows;
    Findings machine;
    Advice advice;
};

Report make_report(const BenchArguments& given) {
    const auto size = static_cast<std::uint32_t>(
        quantity_of("--size", given.size, Quantity::count, smallest_fft_size, largest_fft_size));
    const double seconds =
        quantity_of("--duration", given.duration, Quantity::duration, 0.01, 3600);
    Progress progress;
    const auto show = [&](const std::string& engine, double done) {
        progress.show("Measuring " + engine, done);
    };
    Report report{bench_job(size), run_bench({size, seconds, given.opencl_library, show})};
    // Read last, when the GPU has just been under load.
    const auto machine = Machine::real();
    report.machine = examine_system(machine);
    for (const auto& finding : examine_gpu_clock(machine)) report.machine.push_back(finding);
    report.advice = advise(report.rows);
    return report;
}

std::string as_text(const Report& report) {
    std::string text = "spectrad " SPECTRAD_VERSION "\n";
    for (const auto& finding : report.machine) text += printable(finding.text) + '\n';
    text += fmt::format("Work: cu8, {} points, Hann window, no overlap, mean of {} frames\n\n",
                        report.job.size, report.job.average);
    std::size_t width = 0;
    for (const auto& row : report.rows) width = std::max(width, row.label().size());
    text += fmt::format("{:<{}} {:>10} {:>9} {:>13} {:>11} {:>11}\n", "engine", width, "Msamples/s",
                        "CPU share", "MS/CPU-second", "latency", "error");
    for (const auto& row : report.rows) {
        const auto& it = row.measurement;
        text += fmt::format("{:<{}} ", row.label(), width);
        text += row.failure.empty()
                    ? fmt::format("{:>10.1f} {:>8.0f}% {:>13.1f} {:>8.2f} ms {:>8.1e} dB\n",
                                  it.msamples_per_s, 100 * it.cpu_share, it.msamples_per_cpu_s(),
                                  1000 * it.latency_s, it.error_db)
                    : printable(row.failure) + '\n';
    }
    const auto& advice = report.advice;
    return text + fmt::format("\nUse 'backend: {}'{}: {}.\n", advice.backend,
                              advice.device.empty() ? "" : " with 'device: " + advice.device + "'",
                              advice.reason);
}

std::string as_json(const Report& report) {
    using Json = nlohmann::ordered_json;
    Json json{{"version", SPECTRAD_VERSION},
              {"machine", Json::object()},
              {"fft_size", report.job.size},
              {"average", report.job.average}};
    for (const auto& finding : report.machine)
        json["machine"][finding.id] = printable(finding.text);
    for (const auto& row : report.rows) {
        Json engine{{"backend", row.backend}, {"device", row.device}};
        if (row.threads > 0) engine["threads"] = row.threads;
        if (row.failure.empty()) {
            engine["msamples_per_s"] = row.measurement.msamples_per_s;
            engine["cpu_share"] = row.measurement.cpu_share;
            engine["latency_s"] = row.measurement.latency_s;
            engine["error_db"] = row.measurement.error_db;
        } else {
            engine["failure"] = printable(row.failure);
        }
        json["engines"].push_back(engine);
    }
    json["advice"] = {{"backend", report.advice.backend},
                      {"device", report.advice.device},
                      {"reason", report.advice.reason}};
    return json.dump(2) + '\n';
}

}  // namespace

Command bench_command() {
    const auto given = std::make_shared<BenchArguments>();
    return {"bench",
            "Measure the speed, processor cost and accuracy of every engine on this machine",
            {{"--json", "Print JSON", &given->json},
             {"--size", "The FFT size (default 2048)", &given->size, "N"},
             {"--duration", "How long to time each engine (default 2s)", &given->duration, "TIME"},
             {"--opencl-library", "Try only this OpenCL library", &given->opencl_library, "FILE"}},
            [given] {
                const auto report = make_report(*given);
                print(given->json ? as_json(report) : as_text(report));
                return 0;
            }};
}

}  // namespace spectrad::cli
