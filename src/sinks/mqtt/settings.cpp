#include "sinks/mqtt/settings.h"

#include <fmt/core.h>

#include <cmath>

#include "core/digest.h"
#include "core/files.h"
#include "core/text.h"
#include "core/unicode.h"

namespace spectrad::mqtt {
namespace {

using config::Section;
using config::Value;

void read_url(const Value& value, LinkSettings& link) {
    const auto text = lower_case(trimmed(value.text()));
    if (text.find_first_of("@?") != std::string::npos)
        throw value.error("must have only a host and a port; use 'username' and 'password_file'");
    link.tls = text.starts_with("mqtts://");
    if (!link.tls && !text.starts_with("mqtt://"))
        throw value.error("must begin with mqtt://, or with mqtts:// for TLS");
    const auto scheme = text.substr(0, text.find('/') + 2);
    auto address = text.substr(scheme.size());
    if (address.ends_with('/')) address.pop_back();
    if (address.find('/') != std::string::npos)
        throw value.error("must have no path; 'prefix' is what topics begin with");
    if (address.ends_with(']') || address.find(':') == std::string::npos)
        address += link.tls ? ":8883" : ":1883";
    try {
        const auto parsed = parse_address(address);
        link.host = parsed.host;
        link.port = parsed.port;
    } catch (const InputError& cause) {
        throw value.error(fmt::format("is wrong: {}", cause.what()));
    }
    link.url = fmt::format("{}{}:{}", scheme, address.substr(0, address.rfind(':')), link.port);
}

const std::string& plain_text(const Value& value) {
    const auto& text = value.text();
    if (text.size() > 256 || printable(text) != text)
        throw value.error("must be printable text of at most 256 bytes");
    return text;
}

std::string read_prefix(const Value& value) {
    auto prefix = plain_text(value);
    while (prefix.ends_with('/')) prefix.pop_back();
    if (prefix.empty() || prefix.starts_with('$') || prefix.find_first_of("+#") != prefix.npos)
        throw value.error("must be the start of a topic, with no '+' or '#' and no '$' in front");
    return prefix;
}

/// The name is not quoted, since it may be the password itself, put under the wrong key.
std::string read_password(const Value& value, const std::filesystem::path& folder) {
    const auto file = folder / value.text();
    std::string text;
    try {
        text = decoded_text(read_small_file(file, 16 << 10));
    } catch (const EncodingError&) {
        throw value.error("names a file that is not UTF-8 text");
    } catch (const InputError& cause) {
        throw value.error(fmt::format("names a file that {}", cause.what()));
    }
    text.erase(0, text.find_first_not_of('\n'));
    text.erase(text.find_last_not_of('\n') + 1);
    if (text.empty() || text.find('\n') != text.npos || text.find('\0') != text.npos)
        throw value.error("must name a file with the password alone, on one line");
    return text;
}

/// Returns the path of that key's file, or nothing if there is no such key.
std::string read_pem(const Section& section, std::string_view key, std::string_view wanted,
                     const std::filesystem::path& folder, LinkSettings& link) {
    const auto value = section.find(key);
    if (!value) return {};
    if (!link.tls) throw value->error("is for TLS, so 'url' must begin with mqtts://");
    auto file = std::filesystem::absolute(folder / value->text()).lexically_normal().string();
    if (file.find("-----") != file.npos) throw value->error("must be the name of a file");
    const auto refusal = [&](std::string_view cause) {
        return value->error(fmt::format("names {}, which {}", printable(file), cause));
    };
    std::string text;
    try {
        text = read_small_file(file, 4 << 20);
    } catch (const InputError& cause) {
        throw refusal(cause.what());
    }
    if (text.find(fmt::format("{}-----", wanted)) == text.npos)
        throw refusal(fmt::format("holds no {} in PEM format", lower_case(wanted)));
    if (key == "key_file" && text.find("ENCRYPTED") != text.npos)
        throw refusal("needs a passphrase; take that off with 'openssl pkey'");
    link.digest_of_files = link.digest_of_files * 31 + digest_of(text);
    return file;
}

}  // namespace

LinkSettings read_link_settings(const Section& section, const std::filesystem::path& folder) {
    LinkSettings link;
    read_url(section.require("url"), link);
    if (const auto value = section.find("username")) link.username = plain_text(*value);
    if (const auto value = section.find("password_file")) {
        if (link.username.empty()) throw value->error("needs a 'username'");
        link.password = read_password(*value, folder);
    }
    link.ca_file = read_pem(section, "ca_file", "CERTIFICATE", folder, link);
    link.cert_file = read_pem(section, "cert_file", "CERTIFICATE", folder, link);
    link.key_file = read_pem(section, "key_file", "PRIVATE KEY", folder, link);
    if (link.cert_file.empty() != link.key_file.empty())
        throw section.origin().error("give both 'cert_file' and 'key_file', or neither");
    if (const auto value = section.find("client_id")) link.client_id = plain_text(*value);
    if (const auto value = section.find("prefix")) link.prefix = read_prefix(*value);
    if (const auto value = section.find("keepalive"))
        link.keepalive_s =
            static_cast<int>(std::lround(value->quantity(Quantity::duration, 5, 3600)));
    return link;
}

FeedSettings read_feed_settings(const Section& section) {
    FeedSettings feed{.events = EventChoice::read(section, 10'000),
                      .discovery = section.flag("discovery")};
    if (const auto value = section.find("interval"))
        feed.interval_s = value->quantity(Quantity::duration, 1, 86'400);
    if (const auto value = section.find("discovery_prefix"))
        feed.discovery_prefix = read_prefix(*value);
    return feed;
}

}  // namespace spectrad::mqtt
