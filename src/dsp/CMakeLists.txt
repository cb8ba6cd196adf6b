spectrad_library(dsp USES core)
