"""SmolVLM-256M, fetched from its publisher and rewritten as the two files llama-server loads."""

import json
import re
from pathlib import Path

import gguf
import numpy
import pytest
from huggingface_hub import snapshot_download

REPOSITORY = "HuggingFaceTB/SmolVLM-256M-Instruct"


def model_files(folder):
    """The model and its vision projector, written into `folder` unless they are there."""
    model, projector = folder / "smolvlm-256m.gguf", folder / "smolvlm-256m-mmproj.gguf"
    if not (model.exists() and projector.exists()):
        folder.mkdir(parents=True, exist_ok=True)
        source = _download()
        _write_language_model(source, model)
        _write_projector(source, projector)
    return model, projector


def _download():
    try:
        return Path(snapshot_download(REPOSITORY, allow_patterns=["*.json", "model.safetensors"]))
    except Exception as error:  # the hub's client has errors of several families
        pytest.skip(f"{REPOSITORY} can't be downloaded: {error}")


def _write_language_model(source, target):
    config = _json(source / "config.json")["text_config"]
    writer = gguf.GGUFWriter(None, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["head_dim"])
    _add_tokenizer(writer, source)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in _tensors(source, r"model\.text_model\.|lm_head\."):
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates neighbouring pairs of a head's rows, not its two halves.
            halves = weights.reshape(-1, 2, config["head_dim"] // 2, weights.shape[1])
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        _add_tensor(writer, names, name.replace("text_model.", ""), weights)
    _save(writer, target)


def _add_tokenizer(writer, source):
    tokenizer = _json(source / "tokenizer.json")
    special = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | special
    tokens = sorted(ids, key=ids.get)
    kinds = [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(ids["<|im_start|>"])
    writer.add_eos_token_id(ids["<end_of_utterance>"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(_json(source / "chat_template.json")["chat_template"])


def _write_projector(source, target):
    whole = _json(source / "config.json")
    config, preprocessor = whole["vision_config"], _json(source / "preprocessor_config.json")
    writer = gguf.GGUFWriter(None, "clip")
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type(gguf.VisionProjectorType.IDEFICS3)
    writer.add_vision_projection_dim(whole["text_config"]["hidden_size"])
    writer.add_vision_projector_scale_factor(whole["scale_factor"])
    writer.add_vision_image_size(config["image_size"])
    writer.add_vision_preproc_image_size(config["image_size"])  # one tile keeps a CPU run short
    writer.add_vision_patch_size(config["patch_size"])
    writer.add_vision_embedding_length(config["hidden_size"])
    writer.add_vision_feed_forward_length(config["intermediate_size"])
    writer.add_vision_block_count(config["num_hidden_layers"])
    writer.add_vision_head_count(config["num_attention_heads"])
    writer.add_vision_attention_layernorm_eps(config["layer_norm_eps"])
    writer.add_vision_use_gelu(True)
    writer.add_vision_image_mean(preprocessor["image_mean"])
    writer.add_vision_image_std(preprocessor["image_std"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.MMPROJ, config["num_hidden_layers"])
    for name, weights in _tensors(source, r"model\.(vision_model|connector)\."):
        _add_tensor(writer, names, name, weights)
    _save(writer, target)


def _tensors(source, prefix):
    """NumPy has no bfloat16, which is the upper half of a float32."""
    data = numpy.memmap(source / "model.safetensors", mode="r")
    start = 8 + int.from_bytes(data[:8], "little")
    for name, entry in json.loads(bytes(data[8:start])).items():
        if re.match(prefix, name):
            assert entry["dtype"] == "BF16"
            first, last = entry["data_offsets"]
            halves = numpy.asarray(data[start + first : start + last]).view("<u2")
            yield name, (halves.astype("<u4") << 16).view("<f4").reshape(entry["shape"])


def _add_tensor(writer, names, name, weights):
    name = names.get_name(name, try_suffixes=(".weight", ".bias"))
    if weights.ndim == 2 and "position" not in name:
        kind = gguf.GGMLQuantizationType.Q8_0
        writer.add_tensor(name, gguf.quants.quantize(weights, kind), raw_dtype=kind)
    else:
        writer.add_tensor(name, weights)


def _save(writer, target):
    unfinished = target.with_suffix(".unfinished")
    writer.write_header_to_file(unfinished)
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    unfinished.rename(target)


def _json(path):
    return json.loads(path.read_text())
