spectrad_library(sinks_history SMALL USES core formats sinks)
