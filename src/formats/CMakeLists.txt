spectrad_library(formats USES core LINKS cppzmq ZLIB::ZLIB)
target_link_libraries(spectrad_formats PUBLIC nlohmann_json::nlohmann_json)
set_source_files_properties(logs/origin.cpp logs/stamp_reader.cpp PROPERTIES COMPILE_OPTIONS -Os)
