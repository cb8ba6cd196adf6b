spectrad_library(formats USES core LINKS cppzmq ZLIB::ZLIB)
target_link_libraries(spectrad_formats PUBLIC nlohmann_json::nlohmann_json)
set_source_files_properties(level_table.cpp logs/origin.cpp logs/stamp_reader.cpp mask.cpp
    number_table.cpp band_plan.cpp
    PROPERTIES COMPILE_OPTIONS -Os)
