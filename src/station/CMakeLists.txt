spectrad_library(station SMALL
    USES core analysis config engine engine/choice engine/cpu formats observers receiver sinks
         sources)
