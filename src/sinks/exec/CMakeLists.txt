spectrad_library(sinks_exec SMALL USES core formats sinks)
