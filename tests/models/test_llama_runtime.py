import llama_cpp
import pytest

import jb
from jb.config import load_config
from jb.models.backends import llama_runtime
from jb.models.registry import BUILT_IN_MODELS, resolve_model_file

AMX_BUILD = b"CPU : AVX2 = 1 | AVX512 = 1 | AMX_INT8 = 1 | REPACK = 1 | "
AVX_BUILD = b"CPU : AVX2 = 1 | AVX512 = 1 | REPACK = 1 | "


@pytest.mark.parametrize(("system_info", "expected"), [(AMX_BUILD, True), (AVX_BUILD, False)])
def test_amx_kernels_are_detected(monkeypatch, system_info, expected):
    monkeypatch.setattr(llama_cpp, "llama_print_system_info", lambda: system_info)
    assert llama_runtime.uses_amx() == expected


@pytest.mark.real
def test_a_model_decodes_without_extra_buffers_on_amx(monkeypatch):
    path = resolve_model_file(BUILT_IN_MODELS["granite"].model, load_config())
    if not llama_runtime.uses_amx():
        llama = llama_runtime.get_runtime().open_gguf(path, jb.ModelSettings(model=str(path)), vocab_only=True)
        assert llama.model_params.use_extra_bufts
    monkeypatch.setattr(llama_cpp, "llama_print_system_info", lambda: AMX_BUILD)
    llama = llama_runtime.get_runtime().open_gguf(path, jb.ModelSettings(model=str(path), threads=1), n_ctx=256)
    assert not llama.model_params.use_extra_bufts
    assert "Paris" in llama("The capital of France is", max_tokens=4, temperature=0)["choices"][0]["text"]
