find_package(Boost 1.74 REQUIRED CONFIG)

file(GLOB page_files CONFIGURE_DEPENDS web/page/*.html web/page/*.css web/page/*.js web/page/*.svg)
list(JOIN page_files "," page_list)
set(page_source ${CMAKE_CURRENT_BINARY_DIR}/embedded_page.cpp)
add_custom_command(OUTPUT ${page_source}
    COMMAND ${CMAKE_COMMAND} -DFILES=${page_list} -DOUTPUT=${page_source}
            -P ${CMAKE_CURRENT_SOURCE_DIR}/web/embed_page.cmake
    DEPENDS ${page_files} web/embed_page.cmake
    VERBATIM)

spectrad_library(service
    SOURCES
        control_commands.cpp
        control_server.cpp
        daemon.cpp
        event_loop.cpp
        health.cpp
        http_server.cpp
        listener.cpp
        metrics.cpp
        monitor.cpp
        notifier.cpp
        preparation.cpp
        process_exit.cpp
        reloader.cpp
        runner.cpp
        sensors.cpp
        supervisor.cpp
        web/admission.cpp
        web/audience.cpp
        web/feed.cpp
        web/frame.cpp
        web/gatherer.cpp
        web/maxima.cpp
        web/protocol.cpp
        web/reduction.cpp
        web/signal_book.cpp
        web/site.cpp
        web/web_socket.cpp
        ${page_source}
    USES core analysis config engine outputs pipeline sources
    LINKS Boost::headers cppzmq nlohmann_json::nlohmann_json)
# No sample passes through here, so size and build time count for more than speed.
target_compile_options(spectrad_service PRIVATE -O1)
# But for the page's maxima, which become vector code only if their values are known to be finite.
set_source_files_properties(web/maxima.cpp PROPERTIES COMPILE_OPTIONS "-O3;-ffast-math")
set_source_files_properties(control_commands.cpp metrics.cpp PROPERTIES
    COMPILE_DEFINITIONS SPECTRAD_VERSION="${PROJECT_VERSION}")

if(SPECTRAD_SANITIZE MATCHES thread AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # The sanitizer ignores Asio's fences, and says so. Asio's locks give it the same ordering.
    set_source_files_properties(event_loop.cpp http_server.cpp web/web_socket.cpp
        PROPERTIES COMPILE_OPTIONS -Wno-tsan)
endif()
