#include "sources/live/network.h"

#include <netinet/in.h>

#include <atomic>

#include "core/errors.h"
#include "sources/live/rtl_tcp_protocol.h"
#include "sources/live/udp_source.h"
#include "support/catch.h"
#include "support/not_run.h"
#include "transcript.h"

using namespace spectrad;
using namespace spectrad::test;
using namespace std::literals;

namespace {

constexpr Tuning tuning{2.4e6, 100e6};

/// A socket on a free port of the loopback interface.
struct Loopback {
    explicit Loopback(int type) : socket{::socket(AF_INET, type, 0)} {
        socklen_t size = sizeof where;
        REQUIRE(::bind(socket.get(), raw(), size) == 0);
        ::getsockname(socket.get(), raw(), &size);
    }
    sockaddr* raw() { return reinterpret_cast<sockaddr*>(&where); }
    std::string address() const { return "127.0.0.1:" + std::to_string(ntohs(where.sin_port)); }

    FileDescriptor socket;
    sockaddr_in where{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
};

void send_all(const FileDescriptor& socket, std::string_view bytes) {
    if (::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) != std::ssize(bytes))
        throw std::runtime_error{"cannot send"};
}

constexpr auto r820t_greeting = "RTL0\0\0\0\5\0\0\0\35"sv;

/// Opens the source against `server`, and gives the server's end of the connection.
FileDescriptor connect(Source& source, const Loopback& server, std::string_view greeting) {
    ::listen(server.socket.get(), 1);
    auto accepted = std::async(std::launch::async, [&] {
        FileDescriptor client{::accept(server.socket.get(), nullptr, nullptr)};
        send_all(client, greeting);
        return client;
    });
    source.open();
    return accepted.get();
}

/// Such as "7=0 2=2400000".
std::string commands_in(const rtl_tcp::Setup& setup) {
    std::string text;
    for (auto byte = setup.commands.begin(); byte != setup.commands.end(); byte += 5)
        text +=
            fmt::format("{}={} ", byte[0], byte[1] << 24 | byte[2] << 16 | byte[3] << 8 | byte[4]);
    return text;
}

struct UdpRig {
    explicit UdpRig(double rate_hz = 1e6, std::optional<UdpHeader> header = {}) {
        Loopback port{SOCK_DGRAM};
        source = make_source(UdpSettings{port.address(), SampleFormat::cs16, header}, {rate_hz});
        port.socket = {};
        source->open();
        REQUIRE(::connect(sender.socket.get(), port.raw(), sizeof port.where) == 0);
    }
    void send(std::string_view bytes) const { send_all(sender.socket, bytes); }

    Loopback sender{SOCK_DGRAM};
    std::unique_ptr<Source> source;
};

std::string numbered(std::uint64_t number, std::string_view samples,
                     UdpHeader header = UdpHeader::sequence) {
    std::string datagram(static_cast<std::size_t>(header), '\0');
    for (int byte = 0; byte < 8; ++byte) datagram[byte] = static_cast<char>(number >> 8 * byte);
    return datagram.append(samples);
}

}  // namespace

TEST_CASE("an address is a host and a port") {
    CHECK(parse_address(" mast.local:1234 ").host == "mast.local");
    CHECK(parse_address("[::1]:65535").host == "::1");
    CHECK(parse_address("[::1]:65535").port == 65535);
    const auto refused = [](const char* text, const char* cause) {
        CHECK_THROWS_WITH(parse_address(text), contains_text(cause));
    };
    for (const char* text : {"mast", "[::1]", ""}) refused(text, "no port");
    for (const char* text : {"a:", "a:0", "a:65536", "a:-1", "a:12x"}) refused(text, "1 to 65535");
    refused(":1234", "no host");
    refused("::1:1234", "brackets");
    refused("tcp://a:1", "before the host");
    refused("a\nb:1", "'a\\x0ab:1'");
}

TEST_CASE("a slow look-up times out, and is not started twice") {
    std::promise<void> release;
    std::atomic<int> started = 0;
    network::Resolver resolver{{"127.0.0.1", 1}, [&](const auto& name) {
                                   ++started;
                                   release.get_future().wait();
                                   return look_up(name);
                               }};
    for (int attempt = 0; attempt < 2; ++attempt)
        CHECK_THROWS_WITH(resolver.resolve(SteadyClock::now() + 10ms), contains_text("no answer"));
    release.set_value();
    CHECK(resolver.resolve(SteadyClock::now() + 60s).size() == 1);
    CHECK(started == 1);
}

TEST_CASE("rtl_tcp gets the nearest gain of its tuner, after the gain mode") {
    using rtl_tcp::Tuner;
    const auto plan = [](double db, Tuner tuner, std::uint32_t steps) {
        return rtl_tcp::plan_setup({.radio = {.gain = Gain{.db = db}}}, tuning, {tuner, steps});
    };
    CHECK(commands_in(plan(20, Tuner::r820t, 29)) == "7=0 2=2400000 1=100000000 3=1 4=197 ");
    CHECK(plan(20, Tuner::r828d, 29).warnings.empty());
    CHECK(plan(20, Tuner::e4000, 14).gain == Gain{.db = 19});
    CHECK(plan(0, Tuner::fc0012, 5).gain == Gain{.db = -4});
    CHECK(plan(20, Tuner::fc0013, 23).gain == Gain{.db = 19.7});
    CHECK(plan(20, Tuner::fc2580, 1).gain == Gain{.db = 0});
    CHECK_THAT(commands_in(plan(-20, Tuner::e4000, 14)), contains_text("4=-10 "));
    CHECK_THAT(plan(60, Tuner::r820t, 29).warnings.at(0), contains_text("using 49.6 dB"));
    // Another server's table is its own affair.
    CHECK_THAT(commands_in(plan(20, Tuner::r820t, 22)), contains_text("4=200 "));
    CHECK_THAT(commands_in(plan(20, Tuner::unknown, 0)), contains_text("4=200 "));
}

TEST_CASE("rtl_tcp reports the gain that the radio has, or none") {
    const auto gain = [](const RtlTcpSettings& settings, std::uint32_t steps = 29) {
        return rtl_tcp::plan_setup(settings, tuning, {rtl_tcp::Tuner::r820t, steps}).gain;
    };
    CHECK(gain({.radio = {.gain = Gain{.db = 30}}}) == Gain{.db = 29.7});
    CHECK(gain({.radio = {.gain = Gain{true}}}) == Gain{true});
    CHECK(gain({.gain_index = 3}) == Gain{.db = 2.7});
    CHECK(gain({.gain_index = 3, .digital_agc = true}) == Gain{true});
    CHECK_FALSE(gain({}));
    CHECK_FALSE(gain({.gain_index = 3, .direct_sampling = DirectSampling::q}));
    CHECK_FALSE(gain({.radio = {.gain = Gain{.db = 30}}}, 28));
}

TEST_CASE("rtl_tcp is set to mid-range where a steady gain is needed and none is named") {
    const Tuning steady{.sample_rate_hz = 1e6, .center_hz = 1e8, .wants_steady_gain = true};
    const auto plan = [&](const RtlTcpSettings& settings, std::uint32_t steps = 29) {
        return rtl_tcp::plan_setup(settings, steady, {rtl_tcp::Tuner::r820t, steps});
    };
    const std::string tuned = "7=0 2=1000000 1=100000000 ";
    CHECK(commands_in(plan({})) == tuned + "3=1 4=254 ");
    CHECK(plan({}).gain == Gain{.db = 25.4});
    CHECK(commands_in(plan({}, 22)) == tuned + "3=1 13=11 ");
    CHECK(commands_in(plan({.radio = {.gain = Gain{true}}})) == tuned + "3=0 ");
    CHECK(commands_in(plan({.gain_index = 2})) == tuned + "3=1 13=2 ");
    CHECK(commands_in(plan({.digital_agc = true})) == tuned + "8=1 ");
}

TEST_CASE("rtl_tcp never sends offset tuning to an R82xx") {
    using rtl_tcp::Tuner;
    const auto tuner = GENERATE(Tuner::r820t, Tuner::r828d, Tuner::e4000);
    const auto setup =
        rtl_tcp::plan_setup({.offset_tuning = GENERATE(true, false)}, tuning, {tuner});
    CHECK((commands_in(setup).find(" 10=") != std::string::npos) == (tuner == Tuner::e4000));
}

TEST_CASE("the fraction of a ppm that rtl_tcp has no command for is carried") {
    const RtlTcpSettings settings{.radio = {.ppm = 1.6}};
    CHECK(commands_in(rtl_tcp::plan_setup(settings, {2e6, 1e9}, {})) ==
          "7=0 5=2 2=2000000 1=1000000400 ");
    CHECK(commands_in(rtl_tcp::plan_retune({.center_hz = 5e8}, settings, {2e6, 5e8}, {})) ==
          "1=500000200 ");
    const auto source = make_source(settings, {2e6, 1e9});
    CHECK(source->info().center_hz == 1e9);
    CHECK(source->info().sample_rate_hz == Approx(1'999'999.2).epsilon(1e-11));
}

TEST_CASE("rsp_tcp's block is no part of the samples, and tells of its filter") {
    const Loopback server{SOCK_STREAM};
    const auto source =
        make_source(RtlTcpSettings{.address = server.address(), .settle_s = 0}, tuning);
    const auto client = connect(
        *source, server, std::string{r820t_greeting} + "RSP0" + std::string(41, '\0') + "AaBb");
    CHECK(transcribe(*source, 2, 2).bytes == "AaBb");
    CHECK(source->info().bandwidth_hz == 1.536e6);
}

TEST_CASE("rtl_tcp warns of what a stick cannot do, and refuses what no command can carry") {
    const auto warning = [](const RtlTcpSettings& settings, double rate, double center) {
        const auto setup =
            rtl_tcp::plan_setup(settings, {rate, center}, {rtl_tcp::Tuner::r820t, 29});
        return setup.warnings.empty() ? "none" : setup.warnings[0];
    };
    for (const double rate : {225001.0, 300e3, 900001.0, 3.2e6})
        CHECK(warning({}, rate, 1e8) == "none");
    for (const double rate : {225e3, 300001.0, 900e3, 20e6})
        CHECK_THAT(warning({}, rate, 1e8), contains_text("cannot sample"));
    CHECK_THAT(warning({}, 1e6, 7e6), contains_text("cannot tune to 7 MHz"));
    CHECK(warning({.direct_sampling = DirectSampling::q}, 1e6, 7e6) == "none");
    CHECK_THAT(warning({.offset_tuning = true}, 1e6, 1e8), contains_text("offset_tuning"));
    CHECK_THAT(warning({.gain_index = 29}, 1e6, 1e8), contains_text("only 29"));

    const auto highest = rtl_tcp::plan_setup({}, {1e6, 4294967295.0}, {}).commands;
    CHECK(std::string(highest.end() - 5, highest.end()) == "\x01\xff\xff\xff\xff");
    CHECK_NOTHROW(make_source(RtlTcpSettings{}, {1e6, 4294967295.0}));
    CHECK_THROWS_AS(make_source(RtlTcpSettings{}, {1e6, 4294967296.0}), InputError);
    CHECK_THROWS_AS(make_source(RtlTcpSettings{}, {1e6, -1}), InputError);
    CHECK_THROWS_WITH(make_source(RtlTcpSettings{}, {}), contains_text("sample_rate"));
}

TEST_CASE("rtl_tcp discards the settling time, and keeps I and Q in step over reads and sessions") {
    const std::size_t room = GENERATE(1, 1000);
    const Loopback server{SOCK_STREAM};
    const auto source =
        make_source(RtlTcpSettings{.address = server.address(), .settle_s = 3e-6}, {1e6, 100e6});
    for (int session = 0; session < 2; ++session) {
        auto client = connect(*source, server, std::string{r820t_greeting} + "xxyyzzAaB");
        CHECK(transcribe(*source, 1, room).events == "discard 3, ok 1");
        CHECK(status_of_one_read(*source) == ReadStatus::timeout);
        send_all(client, "bCcD");
        ::shutdown(client.get(), SHUT_WR);
        const auto rest = transcribe(*source, 9, room);
        CHECK(rest.events == "ok 2, the server closed the connection");
        CHECK(rest.bytes == "BbCc");
        CHECK(rest.allocations == 0);
        source->close();
    }
}

TEST_CASE("rtl_tcp names what is at its address instead of a server") {
    const Loopback server{SOCK_STREAM};
    const auto source = make_source(RtlTcpSettings{.address = server.address()}, tuning);
    CHECK_THROWS_WITH(source->open(), contains_text("refused"));
    CHECK_THROWS_WITH(connect(*source, server, "HTTP/1.1 400 Bad"), contains_text("no rtl_tcp"));
    CHECK_THROWS_WITH(connect(*source, server, "RTL0"), contains_text("another client"));
}

TEST_CASE("datagrams arrive whole and in order, whatever the room") {
    const std::size_t room = GENERATE(1, 3, 100000);
    const UdpRig rig;
    CHECK(status_of_one_read(*rig.source) == ReadStatus::timeout);
    std::string longest(65504, ' ');
    for (std::size_t at = 0; at < longest.size(); ++at) longest[at] = static_cast<char>(at % 251);
    for (const auto& datagram : {"AAaaBBbb"s, ""s, longest, "CCcc"s}) rig.send(datagram);
    const auto got = transcribe(*rig.source, 3 + longest.size() / 4, room);
    CHECK(got.events == "ok 16379");
    CHECK((got.bytes == "AAaaBBbb" + longest + "CCcc"));
    CHECK(got.allocations == 0);
}

TEST_CASE("a datagram that is not whole samples is discarded, and is no sign of life") {
    const std::size_t room = GENERATE(1, 100);
    const UdpRig rig;
    rig.send("AAaa");
    CHECK(transcribe(*rig.source, 1, room).bytes == "AAaa");
    rig.send("x");
    rig.send("123456789");
    CHECK(status_of_one_read(*rig.source) == ReadStatus::timeout);
    rig.send("BBbbCCcc");
    const auto got = transcribe(*rig.source, 2, room);
    CHECK(got.events == "discard 2, ok 2");
    CHECK(got.bytes == "BBbbCCcc");
}

TEST_CASE("datagrams that the kernel drops are lost exactly, in their place") {
    const UdpRig rig{1000};
    if (CROSS_BUILD && !network::set_option(rig.sender.socket.get(), SO_RXQ_OVFL, 1)) {
        return not_run("the count of datagrams that the kernel drops: qemu does not pass it on");
    }
    constexpr std::size_t samples = 4000, sent = 400;  // Several times the queue.
    std::vector<std::byte> slot(samples * sent * 4);
    for (int round = 0; round < 2; ++round) {
        for (std::size_t count = 0; count < sent; ++count) rig.send(std::string(samples * 4, 'a'));
        std::uint64_t kept = 0;
        for (ReadResult got; (got = rig.source->read(slot, 200ms)).status == ReadStatus::ok;)
            kept += got.samples;
        REQUIRE(kept < samples * sent);
        rig.send(std::string(samples * 4, 'b'));
        const auto after = transcribe(*rig.source, samples, 1500);
        CHECK(after.events == fmt::format("gap {}, ok {}", samples * sent - kept, samples));
        CHECK((after.bytes == std::string(samples * 4, 'b')));
    }
}

TEST_CASE("sequence numbers are no part of the samples, and count what is lost") {
    const std::size_t room = GENERATE(1, 100);
    const auto header = GENERATE(UdpHeader::sequence, UdpHeader::sequence_and_size);
    const UdpRig rig{1e6, header};
    constexpr std::uint64_t start = (1ULL << 32) - 2;
    rig.send(numbered(start, "AAaaBBbb", header));
    rig.send("short");
    rig.send(numbered(start + 1, "CCccDDdd", header));
    rig.send(numbered(start + 5, "EEeeFFff", header));
    rig.send(numbered(start + 3, "latelate", header));
    rig.send(numbered(start + 5, "twice it", header));
    rig.send(numbered(start + 6, "GGgg", header));
    rig.send(numbered(1, "HHhh", header));
    const auto got = transcribe(*rig.source, 8, room);
    CHECK(got.events == "ok 4, gap 6, ok 3, gap 0, ok 1");
    CHECK(got.bytes == "AAaaBBbbCCccDDddEEeeFFffGGggHHhh");

    for (const auto& [number, events] :
         {std::pair{2, "resumed, ok 1"}, {9, "gap 6, ok 1"}, {1, "gap 0, ok 1"}}) {
        rig.source->close();
        rig.source->open();
        rig.send(numbered(number, "IIii", header));
        CHECK(transcribe(*rig.source, 1, room).events == events);
    }
}

TEST_CASE("datagrams that plainly have a sequence number are refused, unless 'header' is set") {
    const bool told = GENERATE(false, true);
    const UdpRig rig{1e6, told ? std::optional{UdpHeader::none} : std::nullopt};
    for (int number = 700; number < 710; ++number) rig.send(numbered(number, "AAaa"));
    if (told) {
        CHECK(transcribe(*rig.source, 30, 1).events == "ok 30");
    } else {
        CHECK(transcribe(*rig.source, 3, 1).events == "ok 3");
        CHECK(status_of_one_read(*rig.source) == ReadStatus::failed);
        CHECK_THAT(rig.source->problem(), contains_text("set 'header: sequence'"));
    }
}

TEST_CASE("samples that count up once by chance are no header") {
    const UdpRig rig;
    for (const int front : {0, 0, 1, 0, 0}) rig.send(numbered(front, "AAaa"));
    CHECK(transcribe(*rig.source, 12, 100).events == "ok 6, discard 3, ok 6");
}

TEST_CASE("UDP names a missing format and a port in use") {
    const Loopback taken{SOCK_DGRAM};
    CHECK_THROWS_WITH(make_source(UdpSettings{taken.address()}, tuning), contains_text("'format'"));
    const auto source = make_source(UdpSettings{taken.address(), SampleFormat::cu8}, tuning);
    CHECK_THROWS_WITH(source->open(), contains_text("in use"));
}
