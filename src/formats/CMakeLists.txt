spectrad_library(formats USES core LINKS cppzmq ZLIB::ZLIB)
target_link_libraries(spectrad_formats PUBLIC nlohmann_json::nlohmann_json)
