#pragma once

#include "ecoc/decoder.hpp"
#include "ecoc/model.hpp"

namespace ecoc::decoders {

struct Calibration {
    double inverse_temperature;
    ScoreCurve curve;
};

/// Makes softmax(inverse_temperature * curve(scores)) fit held-out rows, whose `margins` are their
/// K scores.
Calibration calibrate(const Evidence& scores, std::size_t n_classes, const Control& control);

}  // namespace ecoc::decoders
