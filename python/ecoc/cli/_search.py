from __future__ import annotations

import difflib
import math
from collections.abc import Sequence
from typing import Any

import click

import ecoc
from ecoc.cli import _options, _output
from ecoc.cli._compare import chosen
from ecoc.cli._train import save_trained


def _numbers(context: click.Context, option: click.Parameter, text: str | None) -> object:
    positive: Any = click.FloatRange(0, math.inf, min_open=True, max_open=True)
    if text is None:
        return None
    return [positive.convert(part, option, context) for part in text.split(",")]


def _check_scoring(name: str, has_probabilities: bool) -> None:
    from sklearn.metrics import get_scorer_names

    if name not in get_scorer_names():
        likely = difflib.get_close_matches(name, get_scorer_names()) or ["accuracy", "f1_macro"]
        raise click.UsageError(f"--scoring has no {name!r}; try {' or '.join(likely)}")
    if not has_probabilities and any(map(name.__contains__, ("log_loss", "brier", "roc_auc_"))):
        raise click.UsageError(f"--scoring {name} needs --probability")


@click.command()
@click.argument("file")
@click.option("-o", "--output", metavar="MODEL", help="Save the best model, trained on all rows.")
@click.option(
    "--encoders",
    "--encoder",
    multiple=True,
    metavar="NAMES",
    help="With commas between, or 'all'; auto,ovr by default. A name may have options.",
)
@click.option(
    "--decoders",
    "--decoder",
    multiple=True,
    metavar="NAMES",
    help="Likewise; auto,loss_weighted by default.",
)
@click.option(
    "--Cs",
    "--cs",
    "Cs",
    callback=_numbers,
    metavar="X,X,...",
    help="The values of C; by default 0.01, 0.1, 1 and 10 times -C.",
)
@click.option(
    "--cv", type=click.IntRange(2, 1000), default=5, metavar="N", help="Folds; 5 by default."
)
@click.option(
    "--scoring",
    default="accuracy",
    metavar="NAME",
    help="A scorer of scikit-learn, such as balanced_accuracy or f1_macro.",
)
@click.option("--probability", is_flag=True, help="Calibrate probabilities on held-out folds.")
@click.option(
    "--dtype", type=click.Choice(["float32", "float64", "int8"]), help="As for 'ecoc train'."
)
@click.option(
    "--format", "form", type=click.Choice(["table", "csv", "json"]), help="A table by default."
)
@_options.learner_options
@_options.file_options
def search(
    file: str,
    output: str | None,
    encoders: Sequence[str],
    decoders: Sequence[str],
    Cs: list[float] | None,
    cv: int,
    scoring: str,
    probability: bool,
    dtype: str | None,
    form: str | None,
    reading: _options.ReadOptions,
    **learner: Any,
) -> None:
    """Choose the encoder, the decoder and C by cross-validation.

    Prints every candidate's score, the best first, and with -o saves that model.
    """
    import numpy as np
    from sklearn.model_selection import StratifiedKFold

    from ecoc.cli._parameters import parameters_for
    from ecoc.cli._training_data import TrainingData

    if output == "-":
        raise click.UsageError("-o must name a file for the model")
    if dtype and not output:
        raise click.UsageError("--dtype needs -o, as it applies to the saved model")
    _output.check_outputs([output], [file, reading.labels])
    _check_scoring(scoring, probability)
    codes = chosen(encoders or ["auto,ovr"], ecoc.encoders(), _options.named_encoder)
    decodings = chosen(decoders or ["auto,loss_weighted"], ecoc.decoders(), _options.named_decoder)
    data = TrainingData.read(file, reading)
    if (largest := np.bincount(data.y).max()) < cv:
        raise ValueError(f"no class has the {cv} rows that --cv {cv} needs; the most is {largest}")
    base = ecoc.ECOCClassifier(
        probability=probability, verbose=_output.shows_progress(), **parameters_for(data, learner)
    )
    # Shuffled, since files are often sorted by something that the features show.
    folds = StratifiedKFold(cv, shuffle=True, random_state=learner["random_state"])
    found = ecoc.ECOCSearchCV(
        base,
        encoders=list(codes.values()),
        decoders=list(decodings.values()),
        Cs=Cs,
        cv=folds,
        scoring=scoring,
    )._fit(data.features, data.y, names=data.feature_names)

    saved = []
    if output:
        saved = save_trained(found.best_estimator_, data, output, dtype, learner["n_jobs"])
    records = _records(found.cv_results_, list(codes), list(decodings))
    if form in ("json", "csv"):
        rows = [list(records[0]), *(list(record.values()) for record in records)]
        _output.write_text(_output.as_json(records) if form == "json" else _output.as_csv(rows))
        for line in saved:
            click.echo(line, err=True)
    else:
        _output.write_text("\n".join([_as_table(records, scoring), *[""] * bool(saved), *saved]))


def _records(
    results: dict[str, Any], encoders: list[str], decoders: list[str]
) -> list[dict[str, Any]]:
    n_Cs = len(results["params"]) // (len(encoders) * len(decoders))
    pairs = [(e, d) for e in encoders for d in decoders for _ in range(n_Cs)]

    def known(column: str, at: int) -> float | None:
        return None if math.isnan(results[column][at]) else float(results[column][at])

    return [
        {
            "encoder": pairs[at][0],
            "decoder": pairs[at][1],
            "C": results["param_C"][at],
            "score": known("mean_test_score", at),
            "deviation": known("std_test_score", at),
        }
        for at in results["rank_test_score"].argsort(kind="stable")
    ]


def _as_table(records: list[dict[str, Any]], scoring: str) -> str:
    form = ".2%" if scoring.endswith("accuracy") else ".4f"
    rows = [["encoder", "decoder", "C", scoring, "deviation"]]
    for record in records:
        encoder, decoder, C, *scores = record.values()
        shown = ["-" if score is None else format(score, form) for score in scores]
        rows.append([encoder, decoder, f"{C:g}", *shown])
    return _output.as_table(rows, n_left=2)
