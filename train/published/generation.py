"""A published model's own settings for writing, from its generation_config.json."""

from typing import Any

from ..errors import InputError

# The settings that change what transformers writes, by the value that changes nothing.
NEUTRAL: dict[str, Any] = {
    key: value
    for value, keys in {
        1: "temperature top_p typical_p repetition_penalty encoder_repetition_penalty "
        "num_beams num_beam_groups num_return_sequences guidance_scale length_penalty",
        0: "do_sample top_k min_p epsilon_cutoff eta_cutoff min_length min_new_tokens "
        "no_repeat_ngram_size encoder_no_repeat_ngram_size penalty_alpha token_healing "
        "diversity_penalty",
        None: "max_length max_new_tokens max_time stop_strings top_h bad_words_ids "
        "forced_bos_token_id forced_eos_token_id suppress_tokens begin_suppress_tokens "
        "sequence_bias exponential_decay_length_penalty watermarking_config "
        "dola_layers constraints force_words_ids",
    }.items()
    for key in keys.split()
}
DRAWING = {"do_sample", "temperature", "top_k", "top_p", "max_length", "max_new_tokens"}
IN_GENERATE = DRAWING | {"repetition_penalty", "length_penalty"}
IN_TRANSLATE = DRAWING | {"num_beams", "length_penalty"}  # which draws nothing


def settings_in(file: dict[str, Any]) -> dict[str, Any]:
    return {k: file[k] for k in NEUTRAL if file.get(k) not in (None, [], NEUTRAL[k])}


def require_only(settings: dict[str, Any], implemented: set[str]) -> None:
    for key, value in settings.items():
        kinds = (int,) if key in ("top_k", "num_beams") else (int, float)
        if not (key in implemented and isinstance(value, kinds) and value >= 0):
            raise InputError(
                f"This model asks for {key}={value!r:.80}, which this command does not "
                "implement. Copy the model's folder, and delete that setting from its "
                "generation_config.json or config.json."
            )
