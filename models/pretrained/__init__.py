"""Published models on our own layers. Read gpt2.py, t5.py, llama.py, then qwen.py."""

from .gpt2 import GPT2
from .llama import Llama
from .qwen import Qwen2, Qwen3
from .t5 import T5

__all__ = ["GPT2", "T5", "Llama", "Qwen2", "Qwen3"]
