find_package(Boost 1.74 REQUIRED CONFIG)

spectrad_library(service
    SOURCES
        daemon.cpp
        event_loop.cpp
        health.cpp
        notifier.cpp
        preparation.cpp
        process_exit.cpp
        reloader.cpp
        runner.cpp
        supervisor.cpp
    USES core config engine outputs pipeline sources
    LINKS Boost::headers)
# No sample passes through here, so size and build time count for more than speed.
target_compile_options(spectrad_service PRIVATE -O1)
