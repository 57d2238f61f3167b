#pragma once

#include "ecoc/model.hpp"
#include "ecoc/training_set.hpp"

namespace ecoc {

/// A trained float64 model with `narrowing` filled in: it is compiled to float32 and to int8, and
/// tried on about 1,000 of the rows. LinearMulticlassMachine::train() does this itself. The model
/// keeps the counts and not the rows, and passes them on to whatever is compiled from it.
Model measure_narrowing(Model trained, const TrainingSet& data, const Control& control = {});

}  // namespace ecoc
