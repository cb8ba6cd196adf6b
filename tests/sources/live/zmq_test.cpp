#include <cmath>
#include <zmq.hpp>

#include "core/errors.h"
#include "formats/stream_tags.h"
#include "sources/live/zmq_source.h"
#include "support/catch.h"
#include "support/tag_messages.h"
#include "transcript.h"

using namespace spectrad;
using namespace spectrad::test;
using namespace spectrad::test::pmt;

namespace {

std::optional<stream_tags::Message> parse(const std::string& text) {
    return stream_tags::parse(std::as_bytes(std::span{text}));
}

/// A publisher, and an open source of cu8 at 1000 S/s and 5 Hz that has subscribed to it.
struct ZmqRig {
    explicit ZmqRig(ZmqSourceSettings settings = {}) {
        publisher.set(zmq::sockopt::linger, 0);
        publisher.set(zmq::sockopt::rcvtimeo, 60000);
        publisher.bind("tcp://127.0.0.1:*");
        settings.connect = publisher.get(zmq::sockopt::last_endpoint);
        settings.format = SampleFormat::cu8;
        source = make_source(settings, {1000, 5});
        source->open();
        zmq::message_t subscription;
        REQUIRE(publisher.recv(subscription));
    }

    void send(const std::string& bytes, const std::string& key = {}) {
        if (!key.empty()) publisher.send(zmq::buffer(key), zmq::send_flags::sndmore);
        publisher.send(zmq::buffer(bytes), zmq::send_flags::none);
    }

    zmq::context_t context;
    zmq::socket_t publisher{context, zmq::socket_type::xpub};
    std::unique_ptr<Source> source;
};

}  // namespace

TEST_CASE("the samples are found behind a tag of any type, and never behind a part of one") {
    for (const auto& value : other_values()) {
        const auto tags = message(1ULL << 40, {tag(3, "key", value)}, "");
        const auto whole = tags + "IQ";
        auto parsed = parse(whole).value();
        CHECK(parsed.offset == 1ULL << 40);
        CHECK(parsed.items.size() == 2);
        CHECK_FALSE(stream_tags::take_tag(parsed.tags).value().number);
        int accepted = 0;
        for (std::size_t size = 0; size < tags.size(); ++size)
            accepted += parse(tags.substr(0, size)).has_value();
        CHECK(accepted == 0);
    }
}

TEST_CASE("a tag's number may be of any real type") {
    const auto number_in = [](const std::string& value) {
        const auto text = tag(0, "rx_freq", value);
        auto bytes = std::as_bytes(std::span{text});
        return stream_tags::take_tag(bytes).value().number.value();
    };
    CHECK(number_in(real(433.92e6)) == 433.92e6);
    CHECK(number_in(int32(-5)) == -5);
    CHECK(number_in(int64(-5800000000)) == -5.8e9);
    CHECK(number_in(uint64(5800000000)) == 5.8e9);
}

TEST_CASE("sizes that a tag merely claims are refused, and depth costs no stack") {
    const std::string filler(64, '\x06');
    CHECK_FALSE(parse(header(0, UINT32_MAX) + filler));
    // The last is 2^32 bytes long, which is 0 to a 32-bit machine.
    for (const auto& value :
         {'\x08' + big_endian(UINT32_MAX, 4), "\x02\xff\xff" + filler, "\x0e" + filler,
          "\x0a\x0c" + big_endian(0, 5), "\x0a\x0b" + big_endian(1 << 28, 4) + '\0'})
        CHECK_FALSE(parse(message(0, {tag(0, "key", value)}, filler)));
    const auto deep = std::string(200000, '\x07') + std::string(200001, '\x06');
    CHECK(parse(message(0, {tag(0, "key", deep)}, "")));
}

TEST_CASE("messages are read with or without a key and tags") {
    const std::string key = GENERATE("", "iq");
    const bool tags = GENERATE(false, true);
    const bool told = GENERATE(false, true);
    ZmqRig rig{told ? ZmqSourceSettings{.key = key, .pass_tags = tags} : ZmqSourceSettings{}};
    CHECK(status_of_one_read(*rig.source) == ReadStatus::timeout);
    if (told && !key.empty()) rig.send("XxXx", "other");
    rig.send(tags ? message(70, {}, "AaBbCc") : "AaBbCc", key);
    rig.send(tags ? message(73, {tag(73, "burst", int32(1))}, "Dd") : "Dd", key);
    const auto got = transcribe(*rig.source, 4, 2);
    CHECK(got.events == "ok 4");
    CHECK(got.bytes == "AaBbCcDd");
}

TEST_CASE("a jump in the offset is exact loss, and a restart is a gap of unknown length") {
    const std::uint32_t length = GENERATE(1, 2);
    ZmqRig rig{{.vector_length = length}};
    constexpr auto start = (1ULL << 32) - 1;
    const std::string item(2 * std::size_t{length}, 'x');
    for (const auto offset : {start, start + 1, start + 9, 0ULL, 1ULL << 63})
        rig.send(message(offset, {}, item));
    CHECK(transcribe(*rig.source, 5 * std::size_t{length}, 100).events ==
          fmt::format("ok {0}, gap {1}, ok {2}, gap 0, ok {2}, gap 0, ok {2}", 2 * length,
                      7 * length, length));
}

TEST_CASE("rx_freq and rx_rate take effect at their own sample") {
    const std::size_t room = GENERATE(1, 100);
    ZmqRig rig;
    rig.send(message(
        10,
        {tag(10, "rx_freq", real(5)), tag(11, "other", real(1)), tag(12, "rx_freq", real(5.8e9)),
         tag(12, "rx_rate", int32(2000)), tag(15, "rx_freq", int32(7))},
        "AaBbCcDdEeFf"));
    rig.send(message(20, {tag(20, "rx_freq", real(8))}, "Gg"));
    const auto got = transcribe(*rig.source, 7, room);
    CHECK(got.events ==
          "ok 2, 2000 S/s at 5800000000, ok 3, 2000 S/s at 7, ok 1, gap 4, 2000 S/s at 8, ok 1");
    CHECK(got.bytes == "AaBbCcDdEeFfGg");
}

TEST_CASE("tags with no usable number or place change nothing") {
    ZmqRig rig;
    rig.send(message(10,
                     {tag(9, "rx_freq", real(1)), tag(10, "rx_freq", real(NAN)),
                      tag(10, "rx_freq", symbol("high")), tag(10, "rx_rate", real(0)),
                      tag(11, "rx_rate", real(INFINITY)), tag(12, "rx_freq", real(2))},
                     "AaBb"));
    CHECK(transcribe(*rig.source, 2, 100).events == "ok 2");
}

TEST_CASE("a malformed message is accounted for, and never taken for samples") {
    ZmqRig rig;
    SECTION("with tags") {
        for (const auto& bytes : {header(0, 5) + "x", message(0, {}, "Aa"), header(1, 1) + "Xx",
                                  std::string{"Yy"}, message(3, {}, "Zzz"), message(4, {}, "Bb")})
            rig.send(bytes);
        const auto got = transcribe(*rig.source, 2, 100);
        CHECK(got.events == "ok 1, gap 3, ok 1");
        CHECK(got.bytes == "AaBb");
    }
    SECTION("without") {
        for (const char* bytes : {"Aa", "", "XxYyZ", "Bb"}) rig.send(bytes);
        const auto got = transcribe(*rig.source, 2, 100);
        CHECK(got.events == "ok 1, discard 2, ok 1");
        CHECK(got.bytes == "AaBb");
    }
}

TEST_CASE("a message that is too long is named as the cause, and a sender that leaves is not") {
    ZmqRig rig;
    SECTION("too long") {
        rig.send(std::string((16 << 20) + 2, 'x'));
        CHECK_THAT(transcribe(*rig.source, 1, 1).events, contains_text("limit of 16 MiB"));
    }
    SECTION("gone") {
        rig.publisher.close();
        for (int read = 0; read < 50; ++read)
            REQUIRE(status_of_one_read(*rig.source) == ReadStatus::timeout);
    }
}

TEST_CASE("an endpoint that cannot be connected to is refused at once") {
    for (const auto& endpoint :
         std::vector<std::string>{"127.0.0.1:5000", "tcp://*:5000", "tcp://host", "ipc://", "",
                                  "ipc://" + std::string(200, 'a')})
        CHECK_THROWS_AS(make_source(ZmqSourceSettings{endpoint, SampleFormat::cf32}, {1e6}),
                        InputError);
}
