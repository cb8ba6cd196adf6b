find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)
find_path(STB_INCLUDE_DIR stb_truetype.h PATH_SUFFIXES stb REQUIRED)
# A font suits every processor, so a cross build takes this machine's.
find_file(SPECTRAD_FONT DejaVuSans.ttf
    PATHS /usr/share/fonts /usr/local/share/fonts
    PATH_SUFFIXES truetype/dejavu dejavu dejavu-sans-fonts TTF truetype
    DOC "The TrueType font that is compiled in, for the type in pictures"
    NO_CMAKE_FIND_ROOT_PATH REQUIRED)

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
set(packed_font ${CMAKE_CURRENT_BINARY_DIR}/font.packed)
add_custom_command(OUTPUT ${packed_font}
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/pack_font.py ${SPECTRAD_FONT}
            ${packed_font}
    DEPENDS pack_font.py ${SPECTRAD_FONT}
    VERBATIM)

spectrad_library(report
    SOURCES
        canvas.cpp
        figure.cpp
        font.S
        frequency_scale.cpp
        levels.cpp
        output_file.cpp
        overall.cpp
        png.cpp
        table.cpp
        time_axis.cpp
        type.cpp
        waterfall.cpp
    USES core
    LINKS PNG::PNG ZLIB::ZLIB)
target_include_directories(spectrad_report SYSTEM PRIVATE ${STB_INCLUDE_DIR})
set_source_files_properties(font.S PROPERTIES
    COMPILE_DEFINITIONS FONT_FILE="${packed_font}"
    OBJECT_DEPENDS ${packed_font})
# These run once for a picture, and the daemon should not grow for their sake.
set_source_files_properties(figure.cpp frequency_scale.cpp output_file.cpp time_axis.cpp type.cpp
    PROPERTIES COMPILE_OPTIONS -Os)
