file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.h *.cpp)
list(FILTER files EXCLUDE REGEX "^history/")
spectrad_library(formats FILES ${files} USES core
    LINKS cppzmq ZLIB::ZLIB spectrad_formats_history)
add_subdirectory(history)
target_link_libraries(spectrad_formats PUBLIC nlohmann_json::nlohmann_json)
set_source_files_properties(level_table.cpp logs/origin.cpp logs/stamp_reader.cpp mask.cpp
    number_table.cpp band_plan.cpp logs/event_reader.cpp
    PROPERTIES COMPILE_OPTIONS -Os)
