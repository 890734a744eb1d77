"""Published models on our own layers. Read gpt2.py, then t5.py, then llama.py."""

from .gpt2 import GPT2
from .llama import Llama
from .t5 import T5

__all__ = ["GPT2", "T5", "Llama"]
