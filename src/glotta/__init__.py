"""Small text models that you train on your own data in minutes and run anywhere."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.4.0"

if TYPE_CHECKING:
    from glotta.cleaning.api import Cleaned as Cleaned
    from glotta.cleaning.api import Rejected as Rejected
    from glotta.cleaning.api import clean as clean
    from glotta.documents.glossary import Glossary as Glossary
    from glotta.documents.memory import Memory as Memory
    from glotta.documents.pipeline import FileReport as FileReport
    from glotta.documents.pipeline import Untranslated as Untranslated
    from glotta.errors import DataError as DataError
    from glotta.errors import GlottaError as GlottaError
    from glotta.errors import ModelError as ModelError
    from glotta.errors import OptionError as OptionError
    from glotta.evaluation.api import evaluate as evaluate
    from glotta.evaluation.classification import ClassifierEvaluation as ClassifierEvaluation
    from glotta.evaluation.classification import Coverage as Coverage
    from glotta.evaluation.conversation import ConversationScores as ConversationScores
    from glotta.evaluation.labels import LabelScore as LabelScore
    from glotta.evaluation.prediction import PredictionScores as PredictionScores
    from glotta.evaluation.tagging import TaggingEvaluation as TaggingEvaluation
    from glotta.evaluation.translation import TranslationScores as TranslationScores
    from glotta.models.base import Model as Model
    from glotta.models.chatbot.model import Chatbot as Chatbot
    from glotta.models.chatbot.model import Match as Match
    from glotta.models.classifier.identifier import Identification as Identification
    from glotta.models.classifier.identifier import Identifications as Identifications
    from glotta.models.classifier.identifier import Identifier as Identifier
    from glotta.models.classifier.identifier import Span as Span
    from glotta.models.classifier.identify import identify as identify
    from glotta.models.classifier.identify import identify_spans as identify_spans
    from glotta.models.classifier.model import Classifier as Classifier
    from glotta.models.classifier.results import Evidence as Evidence
    from glotta.models.classifier.results import Prediction as Prediction
    from glotta.models.classifier.results import Predictions as Predictions
    from glotta.models.language_model.candidates import Suggestion as Suggestion
    from glotta.models.language_model.model import LanguageModel as LanguageModel
    from glotta.models.language_model.model import WordScore as WordScore
    from glotta.models.loading import load as load
    from glotta.models.rescoring import Rescored as Rescored
    from glotta.models.rescoring import rescore as rescore
    from glotta.models.translator.attention import Attention as Attention
    from glotta.models.translator.ensemble import Ensemble as Ensemble
    from glotta.models.translator.model import Translator as Translator
    from glotta.nn.device import on_device as on_device
    from glotta.search.protocol import Hypothesis as Hypothesis
    from glotta.server.api import serve as serve
    from glotta.training.api import train_chatbot as train_chatbot
    from glotta.training.api import train_lm as train_lm
    from glotta.training.api import train_translator as train_translator
    from glotta.training.classifier.api import train_classifier as train_classifier

# Public names are imported on first use, so that a command pays only for what it needs.
_HOMES = {
    "DataError": "errors",
    "GlottaError": "errors",
    "ModelError": "errors",
    "OptionError": "errors",
    "clean": "cleaning.api",
    "FileReport": "documents.pipeline",
    "Untranslated": "documents.pipeline",
    "serve": "server.api",
    "load": "models.loading",
    "evaluate": "evaluation.api",
    "Chatbot": "models.chatbot.model",
    "Classifier": "models.classifier.model",
    "Prediction": "models.classifier.results",
    "Predictions": "models.classifier.results",
    "identify": "models.classifier.identify",
    "identify_spans": "models.classifier.identify",
    "Identification": "models.classifier.identifier",
    "Identifications": "models.classifier.identifier",
    "Identifier": "models.classifier.identifier",
    "Span": "models.classifier.identifier",
    "train_classifier": "training.classifier.api",
    "Ensemble": "models.translator.ensemble",
    "LanguageModel": "models.language_model.model",
    "Suggestion": "models.language_model.candidates",
    "rescore": "models.rescoring",
    "Hypothesis": "search.protocol",
    "Translator": "models.translator.model",
    "on_device": "nn.device",
    "train_chatbot": "training.api",
    "train_lm": "training.api",
    "train_translator": "training.api",
    "Glossary": "documents.glossary",
    "Memory": "documents.memory",
    "Attention": "models.translator.attention",
    "WordScore": "models.language_model.model",
    "Rescored": "models.rescoring",
    "Evidence": "models.classifier.results",
    "TranslationScores": "evaluation.translation",
    "PredictionScores": "evaluation.prediction",
    "ConversationScores": "evaluation.conversation",
    "ClassifierEvaluation": "evaluation.classification",
    "Coverage": "evaluation.classification",
    "LabelScore": "evaluation.labels",
    "Match": "models.chatbot.model",
    "TaggingEvaluation": "evaluation.tagging",
    "Cleaned": "cleaning.api",
    "Rejected": "cleaning.api",
    "Model": "models.base",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'glotta' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"glotta.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted(__all__)
