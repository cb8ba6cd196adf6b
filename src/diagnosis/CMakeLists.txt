spectrad_library(diagnosis SMALL USES core engine engine/cpu engine/gpu sources)
