from __future__ import annotations

import math
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

import ecoc
from ecoc.cli import _options
from ecoc.cli._output import check_outputs, counted, plain, shows_progress, write_text

if TYPE_CHECKING:
    from ecoc.cli._files.cache import Cache
    from ecoc.cli._training_data import TrainingData

# Joining the rows copies them, training may too, and other programs need memory as well.
_SHARE_OF_MEMORY = 0.25


@click.command()
@click.argument("file")
@click.option("-o", "--output", required=True, metavar="MODEL", help="The model file to write.")
@click.option(
    "--encoder",
    default="auto",
    metavar="NAME",
    help="One from 'ecoc list', with any options: random_dense:n_columns=40. By default, auto.",
)
@click.option("--decoder", default="auto", metavar="NAME", help="Likewise: loss_based:loss=hinge.")
@click.option("--probability", is_flag=True, help="Calibrate probabilities on held-out folds.")
@click.option(
    "--cost",
    "costs",
    type=(str, str, float),
    multiple=True,
    metavar="TRUE PREDICTED X",
    help="That mistake costs X rather than 1. Repeatable; implies --probability.",
)
@click.option(
    "--dtype",
    type=click.Choice(["float32", "float64", "int8"]),
    help="The weights' type: float32 by default, or int8 with --max-bytes.",
)
@click.option(
    "--stream/--no-stream",
    default=None,
    help="Train from a cache on disk. By default, only if the rows wouldn't fit in memory.",
)
@click.option(
    "--cache-dir",
    type=click.Path(exists=True, file_okay=False),
    metavar="FOLDER",
    help="Where that cache goes. The default is the model's folder.",
)
@click.option(
    "--updatable/--no-updatable",
    default=None,
    help="Store what 'ecoc update' needs. By default, wherever it can be and isn't large.",
)
@_options.learner_options
@_options.file_options
def train(
    file: str,
    output: str,
    encoder: str,
    decoder: str,
    probability: bool,
    costs: Sequence[tuple[str, str, float]],
    dtype: str | None,
    stream: bool | None,
    cache_dir: str | None,
    updatable: bool | None,
    reading: _options.ReadOptions,
    **learner: Any,
) -> None:
    """Train a model on a file of labelled rows.

    FILE is CSV, TSV, .xlsx, Parquet, Feather, ARFF, LIBSVM text, fastText's lines, .npz or .mat,
    compressed or not; - is standard input. Columns of words become categories, unless --text names
    them, and missing cells are imputed.
    """
    from ecoc.cli._parameters import cost_matrix, parameters_for
    from ecoc.cli._training_data import TrainingData
    from ecoc.cli._updatable import may_be_updatable

    if output == "-":
        raise click.UsageError("-o must name a file for the model")
    check_outputs([output], [file, reading.labels])
    strategy = _options.named_encoder(encoder), _options.named_decoder(decoder)
    with _cache(stream, cache_dir, output) as cache:
        _forgo_if_unsuited(cache, learner["solver"], learner["max_bytes"])
        data = TrainingData.read(file, reading, cache)
        classifier = ecoc.ECOCClassifier(
            *strategy,
            probability=probability or bool(costs),
            cost_matrix=cost_matrix(data.schema, costs) if costs else None,
            verbose=shows_progress(),
            **parameters_for(data, learner),
        )
        may_be_updatable(classifier, dtype, updatable)  # refuses before the work
        data.fit(classifier)
        lines = save_trained(classifier, data, output, dtype, learner["n_jobs"], updatable)
    write_text("\n".join(lines))


def _cache(stream: bool | None, folder: str | None, output: str) -> Cache:
    from ecoc import _core
    from ecoc.cli._files.cache import Cache

    # Not the system's temporary folder, nor that of a device such as /dev/null: both may be memory.
    is_device = os.path.exists(output) and not os.path.isfile(output)
    folder = folder or (os.getcwd() if is_device else os.path.dirname(os.path.realpath(output)))
    if stream is None:
        return Cache(folder, max(1, _SHARE_OF_MEMORY * _core.spare_bytes()), shows_progress())
    return Cache(folder, 0 if stream else math.inf, shows_progress())


def _forgo_if_unsuited(cache: Cache, solver: str | None, max_bytes: int | None) -> None:
    """Before the file is read, which may take long."""
    from ecoc._sklearn.chunk_fitting import setting_against_chunks

    if setting_against_chunks(ecoc.ECOCClassifier(solver=solver or "auto", max_bytes=max_bytes)):
        option = "--max-bytes" if max_bytes else f"--solver {solver}"
        cache.forgo(f"{option} needs all the rows in memory")


def save_trained(
    classifier: ecoc.ECOCClassifier,
    data: TrainingData,
    output: str,
    dtype: str | None,
    n_jobs: int,
    updatable: bool | None = None,
) -> list[str]:
    """Writes the model file of a classifier that was fitted to `data`. Returns lines to print."""
    import numpy as np

    from ecoc._runtime.narrowing import narrowed
    from ecoc.cli._labels import stored_labels
    from ecoc.cli._updatable import save_model, section_for

    dtype = dtype or ("int8" if classifier.max_bytes else "float32")
    labels = np.array(stored_labels(data.schema.classes))
    names = data.schema.feature_names
    if data.text_stage:
        model = data.text_stage.model_with(classifier, dtype).with_names(labels, names)
    else:
        model = narrowed(classifier._model_for_export(labels, names), dtype)
    predictor = ecoc.Predictor(model.with_notes(dict(data.schema.notes)), n_jobs)
    accuracy = data.accuracy_of(predictor)
    save_model(predictor._model, output, section_for(classifier, data, predictor._model, updatable))
    lines = [
        f"Read {data.n_rows:,} rows of {counted(model.n_features, 'feature')}, "
        f"with {model.n_classes:,} classes in {data.label_source}",
        *data.remarks(),
        f"Trained {model.encoder} + {model.decoder}, code length {classifier.codebook_.n_columns:,}"
        f"; accuracy on these rows {accuracy:.2%}",
        f"Wrote {output}",
    ]
    return list(map(plain, lines))
