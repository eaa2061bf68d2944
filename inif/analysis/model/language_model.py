"""A Hugging Face causal model, checked to be one whose hidden states we can read out."""

import inspect
import os
import unicodedata
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, cached_property
from typing import Any

import numpy as np
import torch

from inif.analysis.model.activations import Activations, Needs
from inif.base.ranges import Ints
from inif.tokens.table import TABLE
from inif.tokens.tokenizing import first_line, load_tokenizer

_FINAL_NORMS = ("ln_f", "final_layer_norm", "norm", "final_layernorm", "final_norm")
_SUPPORTED = "GPT-2, GPT-NeoX, Llama, Qwen, Gemma and models built like them"
_SLICE = 1024
_HAS_ONEDNN: bool = torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]
_PROBE = "The quick brown fox jumps over"
_UNDECODABLE = "\ufffd"


class LanguageModel:
    """Layer i is the output of block i. The last one, read out, is the model's own logits."""

    def __init__(self, model: Any, tokenizer: Any = None) -> None:
        if isinstance(model, str | os.PathLike):
            model = _loaded(os.path.expanduser(model))
        if not hasattr(model, "get_output_embeddings"):
            raise ValueError(
                f"model must be a Hugging Face causal model or its name, not a {type(model).__name__}"
            )
        self.model = model
        self.name: str = self.model.name_or_path or type(self.model).__name__
        if tokenizer is None and not self.model.name_or_path:
            raise ValueError("this model was not loaded by name, so pass its tokenizer as tokenizer=")
        self.tokenizer = load_tokenizer(self.model.name_or_path if tokenizer is None else tokenizer)
        config = self.model.config.get_text_config()
        self.layer_count: int = getattr(config, "num_hidden_layers", 0)
        self.context_length = _context_length(config)
        self._soft_cap: float | None = getattr(config, "final_logit_softcapping", None)
        self._head = self.model.get_output_embeddings()
        self._decoder = self.model.get_decoder()
        self._norm: Any = next(
            filter(None, (getattr(self._decoder, name, None) for name in _FINAL_NORMS)), None
        )
        if self._head is None or self._norm is None or config.is_encoder_decoder:
            raise self._unsupported("it has no final norm and output head of a causal decoder")
        # transformers renamed it partway through version 5.
        is_renamed = "cache" in inspect.signature(self._decoder.forward).parameters
        self._cache_name = "cache" if is_renamed else "past_key_values"
        self.input_size: int = self.model.get_input_embeddings().weight.shape[0]
        lead_in = self.tokenizer.encode("a", add_special_tokens=False)
        self._lead_in = lead_in, len(self.tokenizer.backend_tokenizer.decode(lead_in))
        self.label = cache(self._label)
        self.vocabulary_size = self._verify()

    @contextmanager
    def inferring(self) -> Iterator[None]:
        """No dropout and no gradients, with the model left in the mode that it was in."""
        training = [module for module in self.model.modules() if module.training]
        self.model.eval()
        try:
            with torch.no_grad():
                yield
        finally:
            for module in training:
                module.training = True

    @contextmanager
    def attending(self) -> Iterator[None]:
        """Switch to plain attention for a while, since the fused kinds never form their weights."""
        usual = self.model.config._attn_implementation
        self.model.set_attn_implementation("eager")
        try:
            yield
        finally:
            self.model.set_attn_implementation(usual)

    def activations(
        self, ids: torch.Tensor, needs: Needs, past: Any, *, keep_past: bool
    ) -> tuple[Activations, Any]:
        """What is needed of a pass over ids as [row, position], and the cache for what follows."""
        last = self.layer_count - 1
        before_norm: list[torch.Tensor] = []
        with ExitStack() as stack:
            if last in needs.outputs:
                # transformers gives the last block's output only after the final norm.
                hook = self._norm.register_forward_pre_hook(lambda _, given: before_norm.append(given[0]))
                stack.enter_context(hook)
            output = self._decoder(
                input_ids=ids.to(self.model.device),
                use_cache=keep_past or past is not None,
                output_hidden_states=any(layer != last for layer in needs.outputs),
                output_attentions=bool(needs.attention),
                **{self._cache_name: past},
            )
        outputs = {
            layer: before_norm[0] if layer == last else output.hidden_states[layer + 1]
            for layer in needs.outputs
        }
        attention = {layer: output.attentions[layer].transpose(1, 2) for layer in needs.attention}
        return Activations(output.last_hidden_state, outputs, attention), output.get(self._cache_name)

    def _final_states(self, ids: torch.Tensor, past: Any, *, keep_past: bool) -> tuple[torch.Tensor, Any]:
        activations, past = self.activations(ids, Needs(), past, keep_past=keep_past)
        return activations.normed[:, :, None], past

    @cached_property
    def head_count(self) -> int:
        """The attention heads in each layer, or 0 unless every layer shows its weights."""
        ids = self._probe_ids()
        with self.inferring(), self.attending():
            found = self._decoder(input_ids=ids.to(self.model.device), output_attentions=True).get(
                "attentions"
            )
        shapes = [tuple(getattr(weights, "shape", ())) for weights in found or ()]
        heads = shapes[0][1] if shapes and shapes[0] else 0
        return heads if shapes == [(1, heads, ids.shape[1], ids.shape[1])] * self.layer_count else 0

    def probe_state(self) -> torch.Tensor:
        """The final state for a fixed text. Hooks and settings show in it, as well as weights."""
        with self.inferring():
            return self._final_states(self._probe_ids(), None, keep_past=False)[0][0, -1, 0].float().cpu()

    def _probe_ids(self) -> torch.Tensor:
        return torch.tensor([self.tokenizer.encode(_PROBE)]) % self.input_size

    def logits(self, states: torch.Tensor, out: torch.Tensor | None = None) -> torch.Tensor:
        """Float32 logits of states as [position, layer, width], whose last layer is the model's last."""
        normed = torch.cat([self._norm(states[:, :-1]).to(states.dtype), states[:, -1:]], dim=1)
        head = self._head
        if out is not None and out.is_cpu and _is_plain(head) and _HAS_ONEDNN:
            # On AMD processors oneDNN is twice as quick as torch's default. Slices stay in the cache.
            rows, logits = normed.flatten(0, 1).to_mkldnn(), out
            for weights, part in zip(
                head.weight.split(_SLICE), torch.split(out.flatten(0, 1), _SLICE, 1), strict=True
            ):
                part.copy_(torch.nn.functional.linear(rows, weights).to_dense())
        else:
            logits = head(normed).float()
        if self._soft_cap:
            logits.div_(self._soft_cap).tanh_().mul_(self._soft_cap)
        return logits

    def continued(self, ids: list[int], count: int) -> list[int]:
        """The ids with up to `count` more, each the model's top token, as the lens's last layer shows it."""
        stops = {self.tokenizer.eos_token_id, *np.ravel(self.model.generation_config.eos_token_id).tolist()}
        ids, unseen, past = list(ids), ids, None
        with self.inferring():
            for _ in range(count):
                states, past = self._final_states(torch.tensor([unseen]), past, keep_past=True)
                unseen = [int(self.logits(states[0, -1:]).argmax())]
                ids += unseen
                if unseen[0] in stops:
                    break
        return ids

    def _verify(self) -> int:
        """Check our readout against the model's own logits, and return how many there are."""
        ids = self._probe_ids()
        normed = []
        hook = self._norm.register_forward_hook(lambda _, __, output: normed.append(output))
        with self.inferring(), hook:
            try:
                own = self.model(input_ids=ids.to(self.model.device), output_hidden_states=True)
                ours = self.logits(normed[0][0, :, None])[:, 0]
                early, past = self._final_states(ids[:, :2], None, keep_past=True)
                past.batch_repeat_interleave(2)
                late, _ = self._final_states(ids[:, 2:].repeat(2, 1), past, keep_past=False)
            except (AttributeError, TypeError, IndexError, ValueError, NotImplementedError) as error:
                raise self._unsupported(first_line(error)) from error
        rounding = torch.finfo(early.dtype).eps
        if len(own.hidden_states) != self.layer_count + 1 or not _agree(
            ours, own.logits[0], max(1e-5, 2 * rounding)
        ):
            raise self._unsupported("reading out its last layer does not reproduce its logits")
        # Rounding grows through the layers, so this allows more. It catches a cache that does not work.
        if not _agree(torch.cat([early[0], late[1]])[:, 0], normed[0][0], max(1e-2, 32 * rounding)):
            raise self._unsupported("it gives other results when it reads a text in two parts")
        return int(ours.shape[-1])

    def _unsupported(self, reason: str) -> ValueError:
        return ValueError(
            f"{type(self.model).__name__} is not supported: {reason}. Supported are {_SUPPORTED}"
        )

    def _label(self, token_id: int) -> str:
        """A token's text in the middle of a sentence. Some models have more logits than tokens."""
        decode = self.tokenizer.backend_tokenizer.decode
        if self.tokenizer.backend_tokenizer.id_to_token(token_id) is None:
            return f"<id {token_id}>"
        # Alone, a token loses its leading space in some decoders.
        before, length = self._lead_in
        label: str = decode([*before, token_id], skip_special_tokens=False)[length:]
        return label

    def first_foreign(self, entries: Ints) -> tuple[int, str] | None:
        """Among table entries, one that shows them to be another tokenizer's, and the reason."""
        doubts, compared = [], 0
        for code, text, token_id in zip(
            entries.tolist(), TABLE.strings(entries), TABLE.ids(entries).tolist(), strict=True
        ):
            if not 0 <= token_id < min(self.input_size, self.vocabulary_size):
                return code, f"{text!r} has id {token_id}, and the model has {self.input_size:,} tokens"
            label = self.label(token_id)
            ours, theirs = _spelling(text), _spelling(label)
            # Pieces of characters, unknowns and bare spaces are shown in too many ways to compare.
            if (
                not text
                or not theirs
                or _UNDECODABLE in ours + theirs
                or token_id == self.tokenizer.unk_token_id
            ):
                continue
            compared += 1
            if ours != theirs and text != self.tokenizer.convert_ids_to_tokens(token_id):
                doubts.append((code, f"id {token_id} is {text!r} in the sample but {label!r} to the model"))
                if text.isascii() and label.isascii():
                    return doubts[-1]
        # A normaliser may respell a few characters outside ASCII, but not most tokens.
        return doubts[0] if 2 * len(doubts) > compared else None


def _agree(ours: torch.Tensor, theirs: torch.Tensor, tolerance: float) -> bool:
    ours, theirs = ours.cpu().double(), theirs.cpu().double()
    return ours.shape == theirs.shape and bool((ours - theirs).norm() <= tolerance * theirs.norm())


def _context_length(config: Any) -> int | None:
    rotary = getattr(config, "rope_parameters", None) or {}
    # Past its original length, LongRoPE changes every earlier position too, which a cache cannot follow.
    original = (
        rotary.get("original_max_position_embeddings") if rotary.get("rope_type") == "longrope" else None
    )
    return original or getattr(config, "max_position_embeddings", None)


def _spelling(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().casefold()


def _is_plain(head: Any) -> bool:
    """Whether calling it would do no more than multiply by float32 weights."""
    is_untouched = not (head._forward_hooks or head._forward_pre_hooks or "forward" in vars(head))
    return (
        type(head) is torch.nn.Linear
        and is_untouched
        and head.bias is None
        and head.weight.dtype == torch.float32
        and head.weight.is_cpu
    )


def _loaded(name: str) -> Any:
    from transformers import AutoModelForCausalLM

    # Half precision is slow on most processors.
    device, dtype = ("cuda", "auto") if torch.cuda.is_available() else ("cpu", torch.float32)
    try:
        model: Any = AutoModelForCausalLM.from_pretrained(name, dtype=dtype, trust_remote_code=False)
    except Exception as error:  # The Hub client and the loaders have no common error type.
        raise ValueError(
            f"the model {name!r} cannot be loaded as a causal language model ({first_line(error)})"
        ) from error
    return model.to(device)
