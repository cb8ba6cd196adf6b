spectrad_library(pipeline
    SOURCES
        call_timer.cpp
        capture.cpp
        clip_meter.cpp
        compute_stage.cpp
        framer.cpp
        memory_limit.cpp
        pipeline.cpp
        plan.cpp
        rate_meter.cpp
        reporter.cpp
        signal_watch.cpp
        slot_ring.cpp
        stage.cpp
        stream_clock.cpp
    USES core analysis engine outputs sources)
add_subdirectory(sweep)
