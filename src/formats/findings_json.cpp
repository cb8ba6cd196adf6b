#include "formats/findings_json.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>

namespace spectrad {
namespace {

/// Writes into room that has been made beforehand.
class Pen {
public:
    explicit Pen(char* at) : at_{at} {}
    char* end() const { return at_; }

    template <std::size_t size>
    Pen& operator<<(const char (&literal)[size]) {
        std::memcpy(at_, literal, size - 1);
        at_ += size - 1;
        return *this;
    }

    /// The text is printable.
    void quoted(std::string_view text) {
        char* at = at_;
        *at++ = '"';
        for (const char c : text) {
            if (c == '"' || c == '\\') *at++ = '\\';
            *at++ = c;
        }
        *at++ = '"';
        at_ = at;
    }

    void decibels(std::optional<double> db) { number<1000>(db); }
    void ratio(std::optional<double> share) { number<1'000'000'000>(share); }

    /// A list's items each end in a comma.
    void close_list() {
        at_ -= at_[-1] == ',';
        *at_++ = ']';
    }

private:
    template <std::uint32_t per_unit>
    void number(std::optional<double> value) {
        constexpr double largest = double{INT32_MAX} / per_unit - 1;
        if (!value || !(std::abs(*value) <= largest)) return void(*this << "null");
        if (*value == 0) return void(*this << "0.0");
        char* at = at_;
        if (*value < 0) *at++ = '-';
        // NOLINTNEXTLINE(bugprone-incorrect-roundings): it is not negative.
        const auto units = static_cast<std::uint32_t>(std::abs(*value) * per_unit + 0.5);
        at = std::to_chars(at, at + 10, units / per_unit).ptr;
        *at++ = '.';
        auto rest = units % per_unit;
        do {
            *at++ = static_cast<char>('0' + rest / (per_unit / 10));
            rest = rest % (per_unit / 10) * 10;
        } while (rest != 0);
        at_ = at;
    }

    char* at_;
};

void write_alarms(Pen& pen, const std::vector<AlarmStatus>& alarms) {
    pen << R"(,"alarms":[)";
    for (const auto& alarm : alarms) {
        (pen << R"({"name":)").quoted(alarm.name);
        pen << R"(,"raised":)";
        !alarm.raised ? pen << "null" : *alarm.raised ? pen << "true" : pen << "false";
        (pen << R"(,"level_db":)").decibels(alarm.level_db);
        (pen << R"(,"unit":)").quoted(alarm.unit);
        pen << "},";
    }
    pen.close_list();
}

void write_detection(Pen& pen, const DetectionStatus& found) {
    (pen << R"(,"noise_floor_db":)").decibels(found.noise_floor_db);
    (pen << R"(,"noise_floor_unit":)").quoted(found.floor_unit);
    (pen << R"(,"channel_unit":)").quoted(found.power_unit);
    pen << R"(,"channels":[)";
    for (const auto& channel : found.channels) {
        (pen << R"({"name":)").quoted(channel.name);
        (pen << R"(,"power_db":)").decibels(channel.power_db);
        (pen << R"(,"occupancy":)").ratio(channel.occupancy);
        (pen << R"(,"duty_cycle":)").ratio(channel.duty_cycle);
        pen << "},";
    }
    pen.close_list();
}

}  // namespace

void append_findings(std::string& json, const Findings& findings) {
    // More than the keys and numbers of an entry take, or of all that is outside the lists.
    constexpr std::size_t for_an_entry = 100, for_the_rest = 200;
    std::size_t room = for_the_rest;
    for (const auto& alarm : findings.alarms)
        room += for_an_entry + 2 * (alarm.name.size() + alarm.unit.size());
    if (const auto& found = findings.detection) {
        room += 2 * (found->floor_unit.size() + found->power_unit.size());
        for (const auto& channel : found->channels) room += for_an_entry + 2 * channel.name.size();
    }
    const auto start = json.size();
    json.resize(start + room);
    Pen pen{&json[start]};
    if (!findings.alarms.empty()) write_alarms(pen, findings.alarms);
    if (findings.detection) write_detection(pen, *findings.detection);
    json.resize(static_cast<std::size_t>(pen.end() - json.data()));
}

}  // namespace spectrad
