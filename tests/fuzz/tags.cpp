#include "formats/stream_tags.h"
#include "support/tag_messages.h"
#include "target.h"

namespace spectrad::fuzz {

std::vector<std::string> seeds() {
    using namespace test::pmt;
    std::vector<std::string> inputs{
        message(0, {}, "IQIQ"),
        message(7, {tag(7, "rx_freq", real(433.92e6)), tag(8, "rx_rate", int32(250000))}, "IQIQ"),
        message(9, {tag(9, "rx_freq", int64(-1)), tag(9, "rx_freq", uint64(5800000000))}, "")};
    for (const auto& value : other_values())
        inputs.push_back(message(1, {tag(1, "key", value)}, "IQ"));
    return inputs;
}

bool run(std::string_view input) {
    const auto bytes = std::as_bytes(std::span{input});
    const auto message = stream_tags::parse(bytes);
    if (!message) return false;
    require(stream_tags::has_header(bytes), "a message has a header");

    const auto header_bytes = test::pmt::header(0, 0).size();
    require(message->tags.data() == bytes.data() + header_bytes &&
                message->items.data() == message->tags.data() + message->tags.size() &&
                header_bytes + message->tags.size() + message->items.size() == bytes.size(),
            "header, tags and items make up the message");

    std::uint64_t count = 0;
    auto tags = message->tags;
    for (; const auto tag = stream_tags::take_tag(tags); ++count)
        require(input.find(tag->key) != input.npos, "a key is text of the message");
    require(tags.empty(), "every tag can be read again");
    require(input.starts_with(test::pmt::header(message->offset, count)),
            "the header gives this offset and this many tags");
    return true;
}

}  // namespace spectrad::fuzz
