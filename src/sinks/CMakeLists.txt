file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.h *.cpp */*.h */*.cpp)
list(FILTER files EXCLUDE REGEX "^(exec|history|mqtt)/")
spectrad_library(sinks FILES ${files} USES core dsp formats
    LINKS cppzmq spectrad_sinks_exec spectrad_sinks_history spectrad_sinks_mqtt)

# These do little for each spectrum, so they are built for size.
add_subdirectory(exec)
add_subdirectory(history)
add_subdirectory(mqtt)
