#include <cmath>

#include "service/metrics.h"
#include "sources/live/stale_samples.h"
#include "support/catch.h"
#include "support/temporary_folder.h"

using namespace spectrad;

TEST_CASE("a board's temperatures and GPU clock become metrics") {
    const test::TemporaryFolder root;
    root.write("sys/class/thermal/thermal_zone0/type", "soc-thermal\n");
    root.write("sys/class/thermal/thermal_zone0/temp", "61250\n");
    root.write("sys/class/thermal/thermal_zone1/type", "unreadable\n");
    root.write("sys/class/thermal/cooling_device0/type", "unreadable\n");
    root.write("sys/class/devfreq/dmc/cur_freq", "533000000\n");
    const std::string name = GENERATE("ffa30000.gpu", "devfreq0");
    const auto device = root.write("sys/class/devfreq/" + name + "/cur_freq", "600000000\n");
    if (name == "devfreq0")
        std::filesystem::create_symlink("../../../ffa30000.gpu", device.parent_path() / "device");

    const auto text = metrics_text({}, read_sensors(root.path()));
    CHECK_THAT(text, contains_text(R"(celsius{zone="thermal_zone0",type="soc-thermal"} 61.25)"));
    CHECK_THAT(text, contains_text("gpu_clock_hertz{device=\"ffa30000.gpu\"} 600000000\n"));
    CHECK_THAT(text, !contains_text("unreadable") && !contains_text("dmc"));
    CHECK_THAT(metrics_text({}, read_sensors(root.path() / "none")), !contains_text("celsius"));
}

TEST_CASE("health covers the data") {
    DaemonReport report{
        .pipelines = {{{.pipeline = "a"}, {.backend = "neon", .has_engine = true}}}};
    auto& status = report.pipelines[0].status;
    status.outputs.push_back({"log", "logs", {"path", "a.csv"}, {{"records_dropped", "Help.", 1}}});
    CHECK_FALSE(problem_of(status));
    CHECK_THAT(metrics_text(report, {}), contains_text("data_problem{pipeline=\"a\"} 0\n"));

    status.data_problem = "the input\nis NaN";
    const auto metrics = metrics_text(report, {});
    CHECK_THAT(metrics, contains_text("healthy{pipeline=\"a\"} 0\n"));
    CHECK_THAT(metrics, contains_text("data_problem{pipeline=\"a\"} 1\n"));
    CHECK_THAT(status_line(report), contains_text("on neon, the input") && !contains_text("\n"));

    status.data_problem.reset();
    status.outputs[0].problem = "the disk is full";
    CHECK(problem_of(status) == "log a.csv: the disk is full");
    CHECK(status_line(report) == "a: running on neon, log a.csv: the disk is full");
}

TEST_CASE("after a retune, a backlog at the far end of a link is never taken for fresh") {
    constexpr double rate_hz = 2.4e6, burst = 131072, piece = 8192;
    const double backlog = piece * GENERATE(0, 25, 122, 2441);
    const double link_speed = GENERATE(2, 5, 100);
    const bool found_empty = GENERATE(false, true);
    CAPTURE(backlog, link_speed, found_empty);

    const auto at = [](double seconds) {
        return SteadyClock::time_point{std::chrono::nanoseconds{std::llround(seconds * 1e9)}};
    };
    StaleSamples stale{rate_hz, 131072, 0.05 + 2 * burst / rate_hz, at(0)};
    if (found_empty) stale.queue_is_empty(at(0));
    double now_s = 0, discarded = 0;
    for (;; discarded += piece) {
        // The server sends a burst once the radio has filled it, as fast as the link allows.
        const double filled_s = std::ceil((discarded + piece - backlog) / burst) * burst / rate_hz;
        now_s = std::max(now_s + piece / (rate_hz * link_speed), filled_s);
        if (!stale.take(8192, at(now_s))) break;
    }
    CHECK(discarded >= backlog + 2 * burst);
    const double catch_up_s = backlog / rate_hz / (link_speed - 1);
    CHECK(now_s < catch_up_s + (found_empty ? 0.3 : 0.9));
}
