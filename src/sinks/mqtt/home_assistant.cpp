#include "sinks/mqtt/home_assistant.h"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "core/digest.h"
#include "formats/status_problems.h"
#include "formats/wire.h"

namespace spectrad::mqtt {
namespace {

using Json = nlohmann::ordered_json;

/// With more, as in a raster, the user switches on those that matter.
constexpr std::size_t most_enabled_channels = 32;

/// In the letters that Home Assistant allows. Where that is not all of `whole`, a digest keeps
/// apart what would be spelled alike.
std::string id_of(std::string_view name, std::string_view whole) {
    std::string id{name};
    for (char& c : id)
        if (!(c >= 'a' && c <= 'z') && !(c >= 'A' && c <= 'Z') && !(c >= '0' && c <= '9') &&
            c != '-')
            c = '_';
    return id == whole ? id : fmt::format("{}_{:08x}", id, digest_of(whole) & 0xffff'ffff);
}

std::string device_id(const Topics& topics, const Feed& feed) {
    return id_of(fmt::format("{}_{}", feed.identity.node, topics.pipeline), topics.of(""));
}

class Announcer {
public:
    Announcer(const Topics& topics, const Feed& feed, Retained& retained)
        : topics_{topics}, feed_{feed}, retained_{retained}, device_{device_id(topics, feed)} {
        common_["device"]["identifiers"].push_back(device_);
        common_["device"]["name"] = fmt::format("{} {}", feed.identity.node, topics.pipeline);
        common_["device"]["model"] = common_["origin"]["name"] = "spectrad";
        common_["device"]["sw_version"] = common_["origin"]["sw_version"] = SPECTRAD_VERSION;
        common_["availability"].emplace_back()["topic"] = topics.availability();
        common_["availability_mode"] = "all";
    }

    /// The entities after this one are unavailable once the pipeline has ended.
    void health() {
        auto config = problem("Health", topics_.of("health"),
                              "{{ 'OFF' if value_json.problem is none else 'ON' }}");
        config["entity_category"] = "diagnostic";
        config["json_attributes_topic"] = topics_.of("health");
        announce("binary_sensor", "health", config);

        auto& running = common_["availability"].emplace_back();
        running["topic"] = topics_.of("health");
        running["value_template"] =
            "{{ 'offline' if value_json.state in ('finished', 'failed') else 'online' }}";
    }

    void alarm(const AlarmStatus& alarm) {
        const auto id = id_of(alarm.name, alarm.name);
        announce("binary_sensor", "alarm_" + id,
                 problem(alarm.name, topics_.of("alarm", alarm.name),
                         "{{ {'raised': 'ON', 'cleared': 'OFF'}.get(value, 'None') }}"));
        announce("sensor", "level_" + id,
                 sensor(alarm.name + " level", topics_.of("level", alarm.name), "{{ value_json }}",
                        alarm.unit));
    }

    void detection(const DetectionStatus& detection) {
        announce("sensor", "floor",
                 sensor("Noise floor", topics_.of("floor"), "{{ value_json }}", feed_.unit));
        if (detection.channels.size() > most_enabled_channels)
            common_["enabled_by_default"] = false;
        for (const auto& channel : detection.channels) {
            const auto id = id_of(channel.name, channel.name);
            const auto topic = topics_.of("channel", channel.name);
            announce(
                "sensor", "power_" + id,
                sensor(channel.name + " power", topic, "{{ value_json.power_db }}", power_unit()));
            announce("sensor", "occupancy_" + id,
                     sensor(channel.name + " occupancy", topic, percent_of("occupancy"), "%"));
            announce("sensor", "duty_" + id,
                     sensor(channel.name + " duty cycle", topic, percent_of("duty_cycle"), "%"));
        }
    }

private:
    // A template that gives `None` makes the state unknown.
    static std::string percent_of(std::string_view field) {
        return fmt::format(
            "{{{{ none if value_json.{0} is none else (100 * value_json.{0}) | round(4) }}}}",
            field);
    }

    std::string_view power_unit() const {
        return std::string_view{feed_.unit}.substr(0, feed_.unit.find('/'));
    }

    Json entity(const std::string& name, const std::string& topic, std::string_view reading) const {
        auto config = common_;
        config["name"] = name;
        config["state_topic"] = topic;
        config["value_template"] = reading;
        return config;
    }

    Json problem(const std::string& name, const std::string& topic,
                 std::string_view reading) const {
        auto config = entity(name, topic, reading);
        config["device_class"] = "problem";
        return config;
    }

    Json sensor(const std::string& name, const std::string& topic, std::string_view reading,
                std::string_view unit) const {
        auto config = entity(name, topic, reading);
        if (unit == "dB" || unit == "dBm") config["device_class"] = "signal_strength";
        config["unit_of_measurement"] = unit;
        config["state_class"] = "measurement";
        config["suggested_display_precision"] = unit == "%" ? 2 : 1;
        return config;
    }

    void announce(std::string_view component, const std::string& object, Json config) {
        config["unique_id"] = fmt::format("{}_{}", device_, object);
        retained_.set(topics_.pipeline,
                      fmt::format("{}/{}/{}/{}/config", feed_.settings.discovery_prefix, component,
                                  device_, object),
                      config.dump(), Retained::bulk);
    }

    const Topics& topics_;
    const Feed& feed_;
    Retained& retained_;
    const std::string device_;
    Json common_;
};

std::string json_number(std::optional<double> number, int decimals) {
    return number && std::isfinite(*number) ? fmt::format("{:.{}f}", *number, decimals) : "null";
}

}  // namespace

void announce_entities(const Topics& topics, const Feed& feed, const Status& status,
                       Retained& retained) {
    Announcer announcer{topics, feed, retained};
    announcer.health();
    for (const auto& alarm : status.findings.alarms) announcer.alarm(alarm);
    if (status.findings.detection) announcer.detection(*status.findings.detection);
}

void set_entity_states(const Topics& topics, const Status& status, Retained& retained) {
    const auto& owner = topics.pipeline;
    retained.set(owner, topics.of("health"),
                 fmt::format(R"({{"state":"{}","problem":{}}})", name_of(status.state),
                             json_of(problem_of(status)).dump()),
                 Retained::urgent);
    for (const auto& alarm : status.findings.alarms)
        retained.set(owner, topics.of("level", alarm.name), json_number(alarm.level_db, 1),
                     Retained::bulk);
    const auto& detection = status.findings.detection;
    if (!detection) return;
    retained.set(owner, topics.of("floor"), json_number(detection->noise_floor_db, 1),
                 Retained::bulk);
    for (const auto& channel : detection->channels)
        retained.set(
            owner, topics.of("channel", channel.name),
            fmt::format(R"({{"power_db":{},"occupancy":{},"duty_cycle":{}}})",
                        json_number(channel.power_db, 1), json_number(channel.occupancy, 6),
                        json_number(channel.duty_cycle, 6)),
            Retained::bulk);
}

std::string discovery_filter(const Topics& topics, const Feed& feed) {
    return fmt::format("{}/+/{}/+/config", feed.settings.discovery_prefix, device_id(topics, feed));
}

}  // namespace spectrad::mqtt
