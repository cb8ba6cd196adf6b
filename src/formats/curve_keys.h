#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <vector>

namespace spectrad {

using CurveKey = std::array<std::uint8_t, 32>;
using CurveKeys = std::set<CurveKey>;

struct KeyPair {
    CurveKey public_key{}, secret_key{};

    bool operator==(const KeyPair&) const = default;
};

/// One end of a CURVE link: the client if it knows a server's key, else the server.
struct CurveSettings {
    KeyPair own;
    std::optional<CurveKey> server_key;
    std::optional<CurveKeys> allowed_clients;         ///< None admits all who know the public key.
    std::vector<std::filesystem::path> client_files;  ///< Where those were read from.

    bool operator==(const CurveSettings& other) const {
        return own == other.own && server_key == other.server_key &&
               allowed_clients == other.allowed_clients;
    }
};

/// Whether every link that was made under `before` could also be made under `after`.
bool keeps_links(const std::optional<CurveSettings>& before,
                 const std::optional<CurveSettings>& after);

/// Takes out of `allowed_clients` each key that its files no longer hold. True if there was one.
bool withdraw_missing_keys(CurveSettings& curve);

// Certificates are the text files of CZMQ and pyzmq. These throw InputError, which never quotes
// what a file holds.

KeyPair read_key_pair(const std::filesystem::path& certificate);
CurveKey read_public_key(const std::filesystem::path& certificate);
/// Of one certificate, or of each NAME.key in a folder. One that is not there gives a warning and
/// no key, since deleting it is how a client is withdrawn.
CurveKeys read_public_keys(const std::filesystem::path& path);

/// Writes a new pair as BASE.key and BASE.key_secret, or nothing. Replaces no file.
void write_new_certificates(const std::string& base);

}  // namespace spectrad
