#include "formats/recordings/sigmf_metadata.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

#include "core/text.h"
#include "core/unicode.h"
#include "core/units.h"
#include "formats/json_text.h"

namespace spectrad {
namespace {

constexpr std::uint64_t largest_metadata = 64 << 20;
constexpr std::size_t deepest_nesting = 100;
constexpr std::size_t most_captures = 1'000'000;
constexpr std::size_t longest_value = 1024;

/// A JSON scalar as text, so that a number and a quoted number are read by the same code.
using Value = std::string_view;

std::uint64_t count_in(Value value) {
    // Indices can be nanoseconds since 1970, which a double would round.
    std::uint64_t count = 0;
    const auto text = trimmed(value);
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
    if (error == std::errc{} && end == text.data() + text.size()) return count;
    const double number = parse_quantity(text, Quantity::count);
    if (number < 0 || number >= 0x1p64) throw InputError{fmt::format("{} is out of range", number)};
    return static_cast<std::uint64_t>(number);
}

double hertz_in(Value value, bool (*fits)(double)) {
    const double hz = parse_quantity(value, Quantity::frequency);
    if (!fits(hz)) throw InputError{fmt::format("{} is out of range", hz)};
    return hz;
}

/// Keeps what it needs as the parser goes by. A tree of 64 MiB of JSON can take over a gigabyte.
class MetadataReader final : public nlohmann::json::json_sax_t {
public:
    MetadataReader(std::string_view text, const std::string& name,
                   const RecordingOverrides& overrides)
        : text_{text}, name_{name}, overrides_{overrides} {}

    SigmfMetadata read() && {
        nlohmann::json::sax_parse(text_, this, nlohmann::json::input_format_t::json, true, true);
        if (!seen_global_) throw refusal("is not SigMF metadata: it has no 'global' object");
        use_global_capture();
        // SDRangel's 32-bit samples hold 24 bits, even from a build that computes with 16.
        if (auto& type = metadata_.type; type && from_sdrangel_ && type->number_bytes == 4)
            type->low_24_bits = type->kind == NumberKind::signed_integer;
        return std::move(metadata_);
    }

    bool null() override { return true; }
    bool boolean(bool value) override { return scalar(value ? "true" : "false"); }
    bool number_integer(std::int64_t value) override { return scalar(std::to_string(value)); }
    bool number_unsigned(std::uint64_t value) override { return scalar(std::to_string(value)); }
    bool number_float(double, const std::string& text) override { return scalar(text); }
    bool string(std::string& value) override { return scalar(value); }
    bool binary(binary_t&) override { return true; }

    bool key(std::string& key) override {
        key_ = lower_case(trimmed(std::string_view{key}.substr(0, longest_value)));
        return true;
    }

    bool start_object(std::size_t) override {
        if (depth_ == 1 && key_ == "global") {
            seen_global_ = true;
            return enter(Place::global);
        }
        // A lone capture is sometimes written without its list.
        if ((depth_ == 1 && key_ == "captures") || place() == Place::captures) {
            if (metadata_.captures.size() == most_captures)
                throw refusal(fmt::format("has more than {} captures", most_captures));
            metadata_.captures.emplace_back();
            seen_start_ = metadata_.captures.size() == 1;
            return enter(Place::capture);
        }
        return enter(Place::other);
    }

    bool start_array(std::size_t) override {
        return enter(depth_ == 1 && key_ == "captures" ? Place::captures : Place::other);
    }

    bool end_object() override {
        if (place() == Place::capture && !seen_start_)
            throw refusal(fmt::format("has no core:sample_start in capture number {}",
                                      metadata_.captures.size()));
        return end_array();
    }

    bool end_array() override {
        --depth_;
        key_.clear();
        return true;
    }

    bool parse_error(std::size_t length, const std::string&,
                     const nlohmann::json::exception& error) override {
        throw refusal("is not valid JSON " + json_error_words(text_, length, error.what()));
    }

private:
    enum class Place : std::uint8_t { other, global, captures, capture };

    Place place() const { return places_.at(depth_); }

    bool enter(Place inner) {
        if (depth_ == deepest_nesting)
            throw refusal(fmt::format("is nested more than {} levels deep", deepest_nesting));
        // A list or an object where a value belongs is as wrong as any other bad value.
        scalar("[...]");
        places_.at(++depth_) = inner;
        key_.clear();
        return true;
    }

    bool scalar(Value value) {
        try {
            if (place() == Place::global) read_global(value.substr(0, longest_value));
            if (place() == Place::capture) read_capture(value.substr(0, longest_value));
        } catch (const InputError& error) {
            const auto [setting, is_set] = setting_for_key();
            if (is_set) return true;
            // The spectra are right without a time.
            if (key_ == "core:datetime") {
                metadata_.warning = fmt::format(
                    "has a core:datetime that is not used: {}. Mend it, or set 'start_time'",
                    error.what());
                return true;
            }
            throw refusal(
                fmt::format("has a bad {}: {}{}", key_, error.what(),
                            setting ? fmt::format(". Mend it, or set '{}'", setting) : ""));
        }
        return true;
    }

    void read_global(Value value) {
        if (key_ == "core:datatype") {
            metadata_.type = parse_sample_type(value);
            metadata_.byte_order_assumed =
                metadata_.type->number_bytes > 1 && value.find('_') == Value::npos;
        } else if (key_ == "core:sample_rate") {
            metadata_.sample_rate_hz = hertz_in(value, is_sample_rate);
        } else if (key_ == "core:num_channels") {
            const auto channels = count_in(value);
            if (channels == 0 || channels > most_channels)
                throw InputError{fmt::format("{} is not from 1 to {}", channels, most_channels)};
            metadata_.channels = channels;
        } else if (key_ == "core:offset") {
            metadata_.offset = count_in(value);
        } else if (key_ == "core:trailing_bytes") {
            metadata_.trailing_bytes = count_in(value);
        } else if (key_ == "core:dataset") {
            metadata_.dataset = trimmed(value);
        } else if (key_ == "core:metadata_only") {
            metadata_.metadata_only = lower_case(trimmed(value)) == "true";
        } else if (key_ == "core:recorder") {
            metadata_.recorder = value;
        } else if (key_ == "core:description") {
            metadata_.description = value;
        } else if (key_ == "spectrad:full_scale") {
            metadata_.full_scale = parse_quantity(value, Quantity::number);
            if (metadata_.full_scale < 1e-12 || metadata_.full_scale > 1e12)
                throw InputError{fmt::format("{} is out of range", metadata_.full_scale)};
        } else if (key_ == "sdrangel:rx_bits") {
            from_sdrangel_ = count_in(value) <= 24;
        } else {
            read_tuning(value, global_capture_);
        }
    }

    /// Some writers put under 'global' what belongs to the first capture.
    void use_global_capture() {
        if (!global_capture_.frequency_hz && !global_capture_.time) return;
        auto& captures = metadata_.captures;
        if (captures.empty()) captures.emplace_back();
        auto& first = *std::ranges::min_element(captures, {}, &SigmfCapture::sample_start);
        if (!first.frequency_hz) first.frequency_hz = global_capture_.frequency_hz;
        if (!first.time) first.time = global_capture_.time;
    }

    void read_capture(Value value) {
        auto& capture = metadata_.captures.back();
        if (key_ == "core:sample_start") {
            capture.sample_start = count_in(value);
            seen_start_ = true;
        } else if (key_ == "core:header_bytes") {
            capture.header_bytes = count_in(value);
        } else if (key_ == "core:global_index") {
            capture.global_index = count_in(value);
        } else if (key_ == "sdrangel:sample_rate" || key_ == "core:sample_rate") {
            if (value != "0") capture.sample_rate_hz = hertz_in(value, is_sample_rate);
        } else {
            read_tuning(value, capture);
        }
    }

    void read_tuning(Value value, SigmfCapture& capture) const {
        if (key_ == "core:frequency" && !trimmed(value).empty()) {
            capture.frequency_hz = hertz_in(value, is_frequency);
        } else if (key_ == "core:datetime" && !trimmed(value).empty()) {
            capture.time = parse_time(value);
        }
    }

    /// The setting that overrides the current key, and whether the user has set it.
    std::pair<const char*, bool> setting_for_key() const {
        if (key_ == "core:datatype") return {"format", overrides_.format.has_value()};
        if (key_.ends_with(":sample_rate"))
            return {"sample_rate", overrides_.sample_rate_hz.has_value()};
        if (key_ == "core:num_channels") return {"channels", overrides_.channels.has_value()};
        if (key_ == "core:frequency") return {"center_frequency", overrides_.center_hz.has_value()};
        if (key_ == "core:datetime") return {"start_time", overrides_.start_time_ns.has_value()};
        return {nullptr, false};
    }

    InputError refusal(const std::string& what) const { return InputError{name_ + " " + what}; }

    std::string_view text_;
    const std::string& name_;
    const RecordingOverrides& overrides_;
    SigmfMetadata metadata_;
    SigmfCapture global_capture_;
    std::array<Place, deepest_nesting + 1> places_{};
    std::size_t depth_ = 0;
    std::string key_;
    bool from_sdrangel_ = false;
    bool seen_global_ = false;
    bool seen_start_ = false;
};

}  // namespace

SigmfMetadata parse_sigmf_metadata(std::string text, const std::string& name,
                                   const RecordingOverrides& overrides) {
    try {
        text = with_non_numbers_quoted(decoded_text(std::move(text)));
    } catch (const EncodingError& error) {
        throw InputError{name + " " + error.what()};
    }
    if (trimmed(text).empty()) throw InputError{name + " is empty"};
    return MetadataReader{text, name, overrides}.read();
}

SigmfMetadata read_sigmf_metadata(Input& input, std::uint64_t bytes, const std::string& name,
                                  const RecordingOverrides& overrides) {
    if (bytes > largest_metadata)
        throw InputError{name + " is larger than 64 MiB, the limit for SigMF metadata"};
    return parse_sigmf_metadata(input.take(bytes), name, overrides);
}

}  // namespace spectrad
