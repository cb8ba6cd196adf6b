find_package(Boost 1.74 REQUIRED CONFIG)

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
    USES core analysis config engine outputs pipeline sources
    LINKS Boost::headers cppzmq nlohmann_json::nlohmann_json)
# No sample passes through here, so size and build time count for more than speed.
target_compile_options(spectrad_service PRIVATE -O1)
set_source_files_properties(control_commands.cpp metrics.cpp PROPERTIES
    COMPILE_DEFINITIONS SPECTRAD_VERSION="${PROJECT_VERSION}")

if(SPECTRAD_SANITIZE MATCHES thread AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # The sanitizer ignores Asio's fences, and says so. Asio's locks give it the same ordering.
    set_source_files_properties(event_loop.cpp http_server.cpp PROPERTIES COMPILE_OPTIONS -Wno-tsan)
endif()
