spectrad_library(tasks
    USES core analysis config diagnosis engine engine/gpu formats receiver service sinks sources station views
    LINKS cppzmq)

# Setting up is most of the code, and takes none of the time.
set_source_files_properties(
    analyze/analyze.cpp analyze/log_analysis.cpp
    analyze/log_set.cpp analyze/recording_analysis.cpp analyze/recording_run.cpp
    analyze/reference.cpp analyze/results.cpp
    measure/answer.cpp measure/band_average.cpp measure/figures.cpp
    measure/live.cpp measure/measure.cpp
    live/address.cpp live/home.cpp live/live.cpp live/radio.cpp
    PROPERTIES COMPILE_OPTIONS -Os)
