#pragma once

#include "diagnosis/finding.h"
#include "diagnosis/machine.h"
#include "diagnosis/radio_survey.h"

namespace spectrad::diagnosis {

/// The radios that SoapySDR finds, and what stands in the way of each one on the USB bus.
Findings examine_radios(const Machine& machine, const RadioSurvey& survey);

}  // namespace spectrad::diagnosis
