spectrad_library(formats SMALL
    FAST findings_json.cpp history/packing.cpp logs/field_reader.cpp logs/record.cpp
         logs/row_reader.cpp wire.cpp
    USES core
    LINKS cppzmq ZLIB::ZLIB ${CMAKE_DL_LIBS})
target_link_libraries(spectrad_formats PUBLIC nlohmann_json::nlohmann_json)

# SQLite is loaded at run time, so only its header is needed.
find_path(SQLITE_INCLUDE_DIR sqlite3.h REQUIRED)
target_include_directories(spectrad_formats SYSTEM PRIVATE ${SQLITE_INCLUDE_DIR})
