spectrad_library(formats USES core LINKS cppzmq nlohmann_json::nlohmann_json ZLIB::ZLIB)
