#include <fmt/core.h>

#include <cstdlib>
#include <ctime>

#include "formats/recordings/calendar.h"
#include "formats/recordings/file_name.h"
#include "support/catch.h"

using namespace spectrad;

namespace {

/// Two hours east of Greenwich in summer, one in winter.
struct InCentralEurope {
    InCentralEurope() { use("CET-1CEST,M3.5.0,M10.5.0/3"); }
    ~InCentralEurope() { use("UTC0"); }
    static void use(const char* zone) {
        ::setenv("TZ", zone, 1);
        ::tzset();
    }
};

struct Row {
    const char* name;
    std::string format;
    double rate_hz, center_hz;
    std::string start;
};

void check(const Row& row) {
    CAPTURE(row.name);
    const auto facts = read_file_name(row.name).facts;
    CHECK((facts.format ? name_of(facts.format->value) : "") == row.format);
    CHECK((facts.sample_rate_hz ? facts.sample_rate_hz->value : 0) == row.rate_hz);
    CHECK((facts.center_hz ? facts.center_hz->value : 0) == row.center_hz);
    CHECK((facts.start_time_ns ? format_time(facts.start_time_ns->value) : "") == row.start);
}

}  // namespace

TEST_CASE("each recorder's file names are understood") {
    const InCentralEurope zone;
    const std::string utc = "2024-05-17T09:30:00Z";
    const std::string local = "2024-05-17T07:30:00Z";
    check({"g001_433.92M_250k.cu8", "cu8", 250e3, 433.92e6, ""});
    check({"gqrx_20240517_093000_5800000000_1800000_fc.raw", "cf32", 1.8e6, 5.8e9, utc});
    check({"gqrx_20240517_093000_145500000.wav", "", 0, 145.5e6, utc});
    check({"RTL-SDR-20240517_093000-433_92MHz-2MSps-1MHz.complex16s", "cs8", 2e6, 433.92e6, local});
    check({"HackRF-2_45GHz-2_5MSps-500KHz.complex", "cf32", 2.5e6, 2.45e9, ""});
    check({"HackRF-868MHz-250KSps-1MHz (copy).complex32u", "cu16", 250e3, 868e6, ""});
    check({"baseband_7100000Hz_09-30-00_17-05-2024.wav", "", 0, 7.1e6, local});
    check({"baseband_7100000Hz_09-30-00_17-01-2040.wav", "", 0, 7.1e6, "2040-01-17T08:30:00Z"});
    check({"SDRSharp_20240517_093000Z_137100000Hz_IQ.wav", "", 0, 137.1e6, utc});
    check({"HDSDR_20240517_093000Z_7100kHz_RF.wav", "", 0, 7.1e6, utc});
    check({"SDRuno_20240517_093000Z_7100kHz.wav", "", 0, 7.1e6, utc});
    check({"SDRuno_20240517_093000_7100000HZ.wav", "", 0, 7.1e6, local});
    check({"HackRF_20240517_093000Z_2450000kHz_IQ.wav", "", 0, 2.45e9, utc});
    check({"20240517T093000Z_77500_station_iq.wav", "", 0, 77'500, utc});
    check({"x-f4.339200e+08-s2.000000e+06-t20240517093000.cfile", "cf32", 2e6, 433.92e6, local});
    check({"sigdigger_20240517_093000Z_250000_433920000_float32_iq.raw", "cf32", 250e3, 433.92e6,
           utc});
    check({"sigdigger_250000_433920000_float32_iq.raw", "cf32", 250e3, 433.92e6, ""});
    check({"17-May-2024 093000.798 401.774MHz.wav", "", 0, 401.774e6, "2024-05-17T07:30:00.798Z"});
    check({"2024-05-17_09-30-00-125_2400000SPS_137100000Hz.f32", "cf32", 2.4e6, 137.1e6,
           "2024-05-17T09:30:00.125Z"});
    check({"20240517T093000.125Z_433.92M_250k.cs16", "cs16", 250e3, 433.92e6,
           "2024-05-17T09:30:00.125Z"});
    check({"BBD_0001.C8", "cs8", 0, 0, ""});
    check({"sound.s16", "", 0, 0, ""});

    CHECK(read_file_name("HDSDR_20240517_093000Z_7100kHz_AF.wav").audio);
    CHECK_FALSE(read_file_name("HDSDR_20240517_093000Z_7100kHz_RF.wav").audio);
}

TEST_CASE("a name's tokens follow rtl_433's rules") {
    check({"x_1M.cu8", "cu8", 0, 1e6, ""});
    check({"x_1090MHz_2.4Msps.CS16", "cs16", 2.4e6, 1090e6, ""});
    check({"x_1024k_2.4GHZ_2MSPS.cfile", "cf32", 2e6, 2.4e9, ""});
    check({"G001_433.92M_250K.DATA", "cu8", 250e3, 433.92e6, ""});
    check({"g001_433.92m_250k.cs32", "cs32", 250e3, 433.92e6, ""});
    check({"café 433.92 MHz 250 ksps.complex16u", "cu8", 250e3, 433.92e6, ""});
    check({"x_cs16_915M_1000k.bin", "cs16", 1e6, 915e6, ""});
    check({"x_cs16_be_915M.bin", "cs16_be", 0, 915e6, ""});
    check({"x_433.92M", "", 0, 433.92e6, ""});
    check({"x.complex32s", "cs16", 0, 0, ""});
}

TEST_CASE("the end of a date or a time is no part of the number after it") {
    for (int second = 0; second < 60; ++second) {
        const auto name = fmt::format("2024-05-17_09-30-{:02}_2400000SPS_137100000Hz.s16", second);
        check(
            {name.c_str(), "cs16", 2.4e6, 137.1e6, fmt::format("2024-05-17T09:30:{:02}Z", second)});
    }
    for (const auto* lead :
         {"2024-05-17", "17-05-2024", "2024_05_17", "17-May-2024", "x_09-30-45", "2024-05-17_09-30",
          "2024_05_17_09_30_45", "20240517_1930", "2024-05-17T09:30:45", "2024-05-17 09.30.45"})
        check({fmt::format("{}_868MHz_2Msps.cu8", lead).c_str(), "cu8", 2e6, 868e6, ""});
    for (const auto* name : {"2024-05-17_433_92MHz.cu8", "2024-05-17-14_07MHz.cu8",
                             "2024-05-17_09-30-45_433_92MHz_200kHz.cu8"})
        check({name, "cu8", 0, 0, ""});
}

TEST_CASE("a bandwidth in a name is neither the centre nor the rate") {
    for (const auto* name : {"lora_868.1MHz_125kHz_1Msps.cs16", "lora_125kHz_868.1MHz_1Msps.cs16",
                             "lora-868.1MHz-125kHz-1Msps.cs16", "lora-125kHz-1Msps-868.1MHz.cs16",
                             "lora_868.1M_1Msps_125k.cs16", "868.1M_868100kHz_1000k.cs16"})
        check({name, "cs16", 1e6, 868.1e6, ""});
    check({"HackRF-7_1MHz-10MSps-5MHz.complex", "cf32", 10e6, 7.1e6, ""});
    check({"x_433M_868M_250k.cu8", "cu8", 250e3, 0, ""});
    check({"x_433M_250k_125k.cu8", "cu8", 0, 433e6, ""});
    CHECK_THAT(read_file_name("x_250k_125k.cu8").warnings.at(0),
               contains_text("250 kS/s and 125 kS/s"));
}

TEST_CASE("a name that tells nothing is not guessed at") {
    for (const auto* name : {"modes1.bin", "40m_band.raw", "my_data.iq", "complex_tone.bin", "",
                             ".", "mp3k.bin", "x_0k.bin", "20241317_093000Z.bin"})
        check({name, "", 0, 0, ""});
    check({"x_433,92M_250k.cu8", "cu8", 250e3, 0, ""});
    CHECK_THAT(read_file_name("x_433,92M.cu8").warnings.at(0), contains_text("decimal comma"));
}

TEST_CASE("a number in a name is read whole or not at all") {
    for (const Row& row : {Row{"capture433.92M_250k.cu8", "cu8", 250e3, 0, ""},
                           {"sr2.048Msps.cu8", "cu8", 0, 0, ""},
                           {"fm100.5MHz_rate2.4Msps.cu8", "cu8", 0, 0, ""},
                           {"v1.433.92M_.5Msps.cu8", "cu8", 0, 0, ""},
                           {"x_2.4e+6sps.cu8", "cu8", 0, 0, ""},
                           {"door_433_92MHz.complex", "cf32", 0, 0, ""},
                           {"door_433_92MHz_2MSps_2MHz.complex", "cf32", 2e6, 0, ""},
                           {"door433_92MHz-2MSps-2MHz.complex", "cf32", 2e6, 0, ""}}) {
        check(row);
        CHECK_THAT(read_file_name(row.name).warnings.at(0), contains_text("not used"));
    }
    for (const Row& row : {Row{"433_92MHz-2MSps.complex", "cf32", 2e6, 433.92e6, ""},
                           {"door_433_92MHz-2MSps-2MHz.complex16s", "cs8", 2e6, 433.92e6, ""},
                           {"door 433.92MHz-2_4MSps-2MHz.complex", "cf32", 2.4e6, 433.92e6, ""},
                           {"door_20240517_868MHz-2MSps-1MHz.complex", "cf32", 2e6, 868e6, ""},
                           {"x.433.92M.250k.cu8", "cu8", 250e3, 433.92e6, ""},
                           {"take_2_433.92MHz_1_250k.cu8", "cu8", 250e3, 433.92e6, ""},
                           {"g001_868MHz_cs16_2Msps.bin", "cs16", 2e6, 868e6, ""}}) {
        check(row);
        CHECK(read_file_name(row.name).warnings.empty());
    }
}

TEST_CASE("times read as people and programs write them") {
    constexpr std::int64_t expected = 1'715'938'200 * second_ns;
    for (const auto* text :
         {"2024-05-17T09:30:00Z", "2024-05-17 09:30:00", " 2024-05-17t09:30z", "20240517T093000Z",
          "2024-05-17T11:30:00+02:00", "2024-05-17T04:00:00.000-0530", "2024-05-17 09:30:00 UTC",
          "2024/05/17 9:30", "17-May-2024 09:30:00", "May 17, 2024 09:30 GMT"})
        CHECK(parse_time(text).ns == expected);
    CHECK(parse_time("2024-05-17T09:30:00.1234567891234Z").ns == expected + 123'456'789);
    CHECK(format_time(expected + 250'000'000) == "2024-05-17T09:30:00.250Z");
    CHECK(parse_time("2149-12-31T23:59:59Z").ns == latest_time_ns - second_ns);

    CHECK_THROWS_WITH(parse_time("17/05/2024 09:30"), contains_text("such as"));
    for (const auto* text :
         {"2023-02-29T00:00:00Z", "9999-01-01T00:00:00Z", "1969-12-31T23:59:59Z"})
        CHECK_THROWS_WITH(parse_time(text), contains_text("1970 to 2149"));
}
