# The compiled module's types: one file a subject, as in cpp/bindings.
from ecoc._core_types.chunks import *
from ecoc._core_types.data import *
from ecoc._core_types.decoders import *
from ecoc._core_types.encoders import *
from ecoc._core_types.learners import *
from ecoc._core_types.machine import *
from ecoc._core_types.model import *
from ecoc._core_types.online import *
from ecoc._core_types.predictor import *
from ecoc._core_types.resources import *
from ecoc._core_types.table import *
from ecoc._core_types.text import *
