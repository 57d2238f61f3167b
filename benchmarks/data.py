"""The benchmarks' data sets. The large two come from Debian's packages."""

from __future__ import annotations

import gzip
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ecoc.datasets import Split, load_letter, load_optdigits

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import real_data

EMBEDDING_MODEL = "Xenova/all-MiniLM-L6-v2"  # sentence-transformers' model, as ONNX
ROOT_SYNSET = "00001740"
BLOCK_ROWS, BLOCK_FEATURES = 50_000, 50


def _existing(path: Path, package: str) -> Path:
    if not path.exists():
        raise SystemExit(f"{path} is missing: apt-get install {package}, or pass its folder")
    return path


def sentence_embeddings(texts: list[str]) -> np.ndarray:
    """all-MiniLM-L6-v2's: the mean over tokens, at unit length. The model is downloaded once."""
    from huggingface_hub import hf_hub_download
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(EMBEDDING_MODEL, "tokenizer.json"))
    session = InferenceSession(hf_hub_download(EMBEDDING_MODEL, "onnx/model.onnx"))
    rows = []
    for tokens in map(tokenizer.encode, texts):
        ids = np.array([tokens.ids[: sum(tokens.attention_mask)]])
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        rows.append(session.run(None, inputs)[0][0].mean(axis=0))
    return np.array(rows) / np.linalg.norm(rows, axis=1, keepdims=True)


def _gloss_classes(noun_file: Path, least_size: int) -> list[list[str]]:
    """Glosses, grouped by the lowest ancestor that gathers enough of them."""
    glosses: dict[str, str] = {}
    children: dict[str, list[str]] = {}
    for line in noun_file.read_text(encoding="utf-8").splitlines():
        if line.startswith(" "):  # the licence
            continue
        head, gloss = line.split("|", 1)
        fields = head.split()
        glosses[fields[0]] = gloss.strip()
        parents = [fields[i + 1] for i, field in enumerate(fields) if field in ("@", "@i")]
        if parents:
            children.setdefault(parents[0], []).append(fields[0])

    classes: list[list[str]] = []

    def collect(synset: str) -> list[str]:
        gathered = [glosses[synset]]
        for child in children.get(synset, []):
            gathered += collect(child)
        if len(gathered) < least_size:
            return gathered
        classes.append(gathered)
        return []

    if leftover := collect(ROOT_SYNSET):
        classes.append(leftover)
    return classes


def synthetic(n_classes: int, seed: int = 0) -> Split:
    """Each class has 12 words of its own among 200,000, five training rows and one test row."""
    from scipy.sparse import csr_matrix
    from sklearn.feature_extraction.text import TfidfTransformer

    n_words, rng = 200_000, np.random.default_rng(seed)
    odds = 1 / (np.arange(n_words) + 10)
    own = rng.choice(n_words, (n_classes, 12), p=np.sqrt(odds) / np.sqrt(odds).sum())

    def counts(y: np.ndarray) -> csr_matrix:
        of_class = own[y[:, None], rng.integers(12, size=(len(y), 5))]
        words = np.hstack([of_class, rng.choice(n_words, (len(y), 10), p=odds / odds.sum())])
        places = np.arange(len(y)).repeat(15), words.ravel()
        return csr_matrix((np.ones(words.size), places), (len(y), n_words))

    y_train, y_test = np.arange(n_classes).repeat(5), np.arange(n_classes)
    weighting = TfidfTransformer()
    X_train = weighting.fit_transform(counts(y_train))
    return Split(X_train, y_train, weighting.transform(counts(y_test)), y_test)


def gaussian_block(seed: int, n_classes: int = 10) -> tuple[np.ndarray, np.ndarray]:
    """Classes that overlap, in features that are correlated and differ in scale."""
    d = BLOCK_FEATURES
    fixed, rng = np.random.default_rng(0), np.random.default_rng(1 + seed)
    centres = 0.4 * fixed.normal(size=(n_classes, d))
    mixing = (fixed.normal(size=(d, d)) / d**0.5 + np.eye(d)) * fixed.uniform(0.3, 3, d)
    y = rng.integers(n_classes, size=BLOCK_ROWS)
    return ((centres[y] + rng.normal(size=(BLOCK_ROWS, d))) @ mixing).round(3), y


@dataclass(frozen=True)
class Data:
    fashion_folder: Path = Path("/usr/share/datasets/fashion-mnist")
    wordnet_folder: Path = Path("/usr/share/wordnet")

    @cached_property
    def optdigits(self) -> Split:
        return load_optdigits()

    @cached_property
    def letter(self) -> Split:
        return load_letter()

    @property
    def banking77(self) -> Split:
        return real_data.banking77()

    @cached_property
    def banking77_embeddings(self) -> Split:
        (train, y), (test, y_test) = map(real_data.banking77_texts, ("train", "test"))
        return Split(sentence_embeddings(train), y, sentence_embeddings(test), y_test)

    @cached_property
    def fashion_bytes(self) -> Split:
        def read(name: str, header: int) -> np.ndarray:
            path = _existing(self.fashion_folder / f"{name}-ubyte.gz", "dataset-fashion-mnist")
            return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=header)

        return Split(
            read("train-images-idx3", 16).reshape(-1, 784),
            read("train-labels-idx1", 8),
            read("t10k-images-idx3", 16).reshape(-1, 784),
            read("t10k-labels-idx1", 8),
        )

    @property
    def fashion(self) -> Split:
        X_train, y_train, X_test, y_test = self.fashion_bytes
        return Split(X_train / 255, y_train, X_test / 255, y_test)

    @cached_property
    def wordnet(self) -> Split:
        return self.wordnet_of(least_class_size=40)

    def wordnet_of(self, least_class_size: int) -> Split:
        """40 gives 886 classes, and 5 gives 6,109."""
        from sklearn.feature_extraction.text import TfidfVectorizer

        nouns = _existing(self.wordnet_folder / "data.noun", "wordnet-base")
        classes = _gloss_classes(nouns, least_class_size)
        texts = np.array([gloss for members in classes for gloss in members], dtype=object)
        y = np.repeat(np.arange(len(classes)), [len(members) for members in classes])
        is_test = np.arange(len(y)) % 5 == 0
        vectorizer = TfidfVectorizer(sublinear_tf=True, min_df=2)
        X_train = vectorizer.fit_transform(texts[~is_test])
        return Split(X_train, y[~is_test], vectorizer.transform(texts[is_test]), y[is_test])
