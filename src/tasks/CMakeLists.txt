spectrad_library(tasks
    USES core analysis config diagnosis engine engine/gpu formats observers receiver service
         sinks sources station views
    LINKS cppzmq)

# Setting up is most of the code, and takes none of the time.
set_source_files_properties(
    analyze/analyze.cpp analyze/log_archive.cpp
    analyze/log_set.cpp analyze/recording_analysis.cpp analyze/recording_run.cpp
    analyze/reference.cpp analyze/results.cpp
    analyze/archive.cpp analyze/emitters.cpp analyze/history_archive.cpp
    analyze/history_excerpt.cpp analyze/kept_signals.cpp analyze/level_kind.cpp
    analyze/log_scans.cpp analyze/output_set.cpp analyze/series.cpp analyze/signal_list.cpp
    analyze/signal_sorter.cpp
    report/channels.cpp report/csv.cpp report/follower.cpp report/page.cpp report/report.cpp
    measure/answer.cpp measure/band_average.cpp measure/figures.cpp
    measure/live.cpp measure/measure.cpp
    live/address.cpp live/home.cpp live/live.cpp live/radio.cpp
    PROPERTIES COMPILE_OPTIONS -Os)
