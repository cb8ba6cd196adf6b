spectrad_library(tasks SMALL
    FAST report/spread.cpp report/tally.cpp
    USES core analysis config diagnosis engine engine/gpu formats observers receiver service
         sinks sources station views
    LINKS cppzmq)
