from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import click

import ecoc
from ecoc.cli import _options
from ecoc.cli._output import check_outputs, counted, plain, shows_progress, write_text

if TYPE_CHECKING:
    from ecoc import _core
    from ecoc.cli._files import Block, Schema
    from ecoc.cli._updatable import Updatable


@click.command()
@click.argument("model")
@click.argument("file")
@click.option("-o", "--output", metavar="MODEL", help="Write the new model here, and keep the old.")
@_options.jobs_option
@_options.file_options
def update(
    model: str, file: str, output: str | None, n_jobs: int, reading: _options.ReadOptions
) -> None:
    """Teach a model more labelled rows, which may be of new classes.

    The rows that it was trained on aren't needed. MODEL is replaced, and stays whole if the update
    fails.
    """
    import numpy as np

    from ecoc._runtime.narrowing import narrowed
    from ecoc._training.online import GROWING_CODES
    from ecoc.cli._files import display_name, read_labelled
    from ecoc.cli._files.types import listed
    from ecoc.cli._labels import stored_labels
    from ecoc.cli._models import load_model, naming_rows, schema_of
    from ecoc.cli._updatable import Updatable, save_model

    output = model if output is None else output
    if output == "-":
        raise click.UsageError("the updated model must go to a file")
    check_outputs([output], [file, reading.labels])
    predictor = load_model(model, n_jobs)
    old, known, schema = predictor._model, Updatable.of_file(model), schema_of(predictor)
    rows = read_labelled(file, reading, schema)
    with naming_rows(file, rows):
        before = predictor.predict_indices(rows.X)
    added = _new_labels(rows, schema, display_name(file))
    if added and old.encoder not in GROWING_CODES:
        raise ValueError(
            f"{display_name(file)} has new classes ({listed(added)}), and the model's code "
            f"{old.encoder!r} can't grow; train it with --encoder ovo or ovr"
        )
    grown = replace(schema, classes=_merged(schema.classes, added))

    trained, moments = _taught(old, known, rows, schema, grown, n_jobs)
    whole = trained.with_table(old.table) if old.table else trained
    whole = whole.with_names(np.array(stored_labels(grown.classes)), old.feature_names)
    new = narrowed(whole, old.precision).with_notes(old.notes)
    after = ecoc.Predictor(new, n_jobs).predict_indices(rows.X)
    save_model(new, output, replace(known, moments=moments).beside(new, trained).to_bytes())

    lines = [
        f"Read {counted(len(after), 'row')}",
        *[f"Added {counted(len(added), 'class', 'classes')}: {listed(added)}"] * bool(added),
        f"Updated {new.encoder} + {new.decoder}, with {new.n_classes:,} classes; accuracy on these "
        f"rows went from {np.mean(before == schema.classes_of(rows.labels)):.2%} "
        f"to {np.mean(after == grown.classes_of(rows.labels)):.2%}",
        f"Wrote {output}",
    ]
    write_text("\n".join(map(plain, lines)))


def _new_labels(rows: Block, schema: Schema, name: str) -> list[str]:
    import warnings

    from ecoc._runtime.rows import composed
    from ecoc.cli._labels import are_like_measurements, two_spellings, warn_of_slips

    is_new = (schema.classes_of(rows.labels) < 0).tolist()
    labels = [composed(label) for label, new in zip(rows.labels, is_new, strict=True) if new]
    added = list(dict.fromkeys(labels))
    if are_like_measurements(len(added), len(is_new)):
        raise ValueError(
            f"{name}: {rows.label_source} has {len(added):,} new labels in {len(is_new):,} rows, "
            "like a measurement or an identifier; pass --label to name the column of classes"
        )
    warn_of_slips(labels, rows.row_numbers[is_new].tolist())
    for label in added:
        if (pair := two_spellings([label, *schema.classes])) and pair[0] == label:
            warnings.warn(
                f"{label!r} is spelled differently from the model's {pair[1]!r}, so it is a "
                "new class",
                stacklevel=1,
            )
            break
    return added


def _merged(old: Sequence[str], added: Sequence[str]) -> list[str]:
    """In the order that training would give, unless that would change the old classes'."""
    from ecoc.cli._labels import ordered_classes

    merged, is_added = ordered_classes([*old, *added]), set(added).__contains__
    keeps_order = [label for label in merged if not is_added(label)] == list(old)
    return merged if keeps_order else [*old, *ordered_classes(added)]


def _taught(
    old: _core.Model, known: Updatable, rows: Block, schema: Schema, grown: Schema, n_jobs: int
) -> tuple[_core.Model, _core.ClassMoments]:
    """A model of the table's inputs, not yet compiled, and the moments of all its rows."""
    import numpy as np

    from ecoc import _core
    from ecoc._runtime.progress import progress_bar
    from ecoc._runtime.threads import thread_count
    from ecoc._training.online import class_sources, pruning_of
    from ecoc.cli._updatable import training_rows

    settings, n_threads = known.settings, thread_count(n_jobs)
    y = grown.classes_of(rows.labels)
    weights = np.array([settings.class_weight.get(label, 1.0) for label in grown.classes])
    data = training_rows(old, rows.X, y, len(grown.classes), weights[y])
    trainer = _core.OnlineTrainer.resumed(
        known.margins or old, known.moments, settings.native(), n_threads
    ).with_classes(class_sources(schema.classes, grown.classes), None)
    with progress_bar("Updating", shows_progress()) as report:
        trainer = trainer.learned(data, n_threads, report)
    decoder = ecoc.create_decoder(old.decoder, **settings.decoder_options)._native()
    return trainer.model(decoder, pruning_of(settings.prune), n_threads), trainer.moments
