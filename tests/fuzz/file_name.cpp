#include "formats/recordings/file_name.h"

#include "core/errors.h"
#include "formats/recordings/calendar.h"
#include "target.h"

namespace spectrad::fuzz {

std::vector<std::string> seeds() {
    return {"g001_433.92M_250k.cu8",
            "x cs16_be 1090 MHz 2.4Msps 1,5k.data",
            "gqrx_20240517_093000_433920000_1800000_fc.raw",
            "RTL-SDR-20240517_093000-433_92MHz-2MSps-1MHz.complex16s",
            "baseband_7100000Hz_09-30-00_17-05-2024.wav",
            "HDSDR_20240517_093000Z_7100kHz_AF.wav",
            "2024-05-17_09-30-45-125_2400000SPS_137100000Hz.s16",
            "x-f4.339200e+08-s2.000000e+06-t20240517093000.cfile",
            "sigdigger_20240517_093000Z_250000_433920000_float32_iq.raw",
            "17-May-2024 093000.798 401.774MHz 125kHz 1Msps.wav",
            "20240517T093000Z_77500_station_iq.wav"};
}

bool run(std::string_view input) {
    Facts facts;
    try {
        facts = read_file_name(input).facts;
    } catch (const InputError&) {
        require(false, "no name is an error");
    }
    if (const auto& format = facts.format)
        require(find_sample_type(name_of(format->value)) == format->value, "a format reads back");
    if (const auto& rate = facts.sample_rate_hz)
        require(is_sample_rate(rate->value), "a rate is finite and positive");
    if (const auto& center = facts.center_hz)
        require(is_frequency(center->value), "a centre is finite");
    if (const auto& start = facts.start_time_ns)
        require(parse_time(format_time(start->value)).ns == start->value, "a time reads back");
    return facts.center_hz.has_value();
}

}  // namespace spectrad::fuzz
