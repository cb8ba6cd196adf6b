find_package(PNG REQUIRED)
find_path(STB_INCLUDE_DIR stb_truetype.h PATH_SUFFIXES stb REQUIRED)
# A font suits every processor, so a cross build takes this machine's.
find_file(SPECTRAD_FONT DejaVuSans.ttf
    PATHS /usr/share/fonts /usr/local/share/fonts
    PATH_SUFFIXES truetype/dejavu dejavu dejavu-sans-fonts TTF truetype
    DOC "The TrueType font that is compiled in, for the type in pictures"
    NO_CMAKE_FIND_ROOT_PATH REQUIRED)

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
    LINKS PNG::PNG)
target_include_directories(spectrad_report SYSTEM PRIVATE ${STB_INCLUDE_DIR})
set_source_files_properties(font.S PROPERTIES
    COMPILE_DEFINITIONS FONT_FILE="${SPECTRAD_FONT}"
    OBJECT_DEPENDS ${SPECTRAD_FONT})
# These run once for a picture, and the daemon should not grow for their sake.
set_source_files_properties(figure.cpp time_axis.cpp type.cpp PROPERTIES COMPILE_OPTIONS -Os)
