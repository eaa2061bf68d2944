"""A Hugging Face causal model, checked to be one whose hidden states we can read out."""

import copy
import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from typing import Any, Self

import torch

from inif.analysis.model import adapters, caches, context
from inif.analysis.model.activations import Activations, Needs
from inif.analysis.model.anatomy import FINAL, Anatomy, agree
from inif.analysis.model.checksum import checksum
from inif.analysis.model.hooks import hooked_places, unhooked
from inif.analysis.model.interventions.effects import Effect, site_of
from inif.analysis.model.interventions.kinds import Intervention
from inif.analysis.model.interventions.outdated import named_places
from inif.analysis.model.loading import ModelMemoryError, explaining_memory, load_by_name
from inif.analysis.model.vocabulary import ModelVocabulary
from inif.analysis.model.wrappers import inner_model, is_wrapper
from inif.base.ranges import Ints
from inif.samples.provenance import Maker
from inif.tokens.tokenizing import first_line, load_tokenizer

_SUPPORTED = "GPT-2, GPT-NeoX, Llama, Qwen, Gemma and models built like them"
_PROBE = "The quick brown fox jumps over"
_RECORDED_PROBE_VALUES = 8

_log = logging.getLogger(__name__)


class LanguageModel:
    """A model with its tokenizer. Layer i is the output of block i, and the last gives the model's logits."""

    effects: tuple[Effect, ...] = ()
    _plain: Any = None

    def __init__(self, model: Any, tokenizer: Any = None) -> None:
        if isinstance(model, str | os.PathLike):
            model = load_by_name(os.path.expanduser(model))
        if is_wrapper(model):
            wrapper, model = model, inner_model(model)
            # TransformerLens changes what its tokenizer adds to a text, so the model's own comes first.
            if tokenizer is None and not model.name_or_path:
                tokenizer = getattr(wrapper, "tokenizer", None)
        if not hasattr(model, "get_output_embeddings"):
            raise ValueError(
                f"model must be a Hugging Face causal model or its name, not a {type(model).__name__}"
            )
        self.model = model
        self.name: str = model.name_or_path or type(adapters.unwrapped(model)).__name__
        if tokenizer is None and not model.name_or_path:
            raise ValueError("this model was not loaded by name, so pass its tokenizer as tokenizer=")
        self.tokenizer = load_tokenizer(model.name_or_path if tokenizer is None else tokenizer)
        adapters.check_wrapped(model)
        try:
            self._examine()
        except ModelMemoryError:
            raise
        except Exception as error:  # A model that is built otherwise can fail in any way.
            raise ValueError(
                f"{type(model).__name__} is not supported: {first_line(error)}. Supported are {_SUPPORTED}"
            ) from error
        self.width = self.anatomy.width
        self.vocabulary_size = self.anatomy.vocabulary_size
        vocabulary = ModelVocabulary(self.tokenizer, min(self._input_size, self.vocabulary_size))
        self.label, self.first_foreign = vocabulary.label, vocabulary.first_foreign

    def _examine(self) -> None:
        if self.model.config.is_encoder_decoder:
            raise ValueError("it has an encoder")
        self._config = self.model.config.get_text_config()
        self._input_size: int = self.model.get_input_embeddings().weight.shape[0]
        limit = context.switching_length(self._config) or self.context_length
        self._probe = torch.tensor([self.tokenizer.encode(_PROBE)[:limit]]) % self._input_size
        with self._probing():
            self.anatomy = Anatomy(self.model, self._placed(self._probe))
            self.layer_count = self.anatomy.layer_count
            self._cache_name = caches.cache_argument(self.anatomy.decoder)
            # 8-bit products choose their outliers from all the tokens at hand, so batches would change them.
            is_8bit = getattr(self.model, "is_loaded_in_8bit", False)
            self._can_read_parts = not is_8bit and self._reads_parts_alike()
            if not self._can_read_parts and not is_8bit and self._looks_ahead():
                raise ValueError("its predictions depend on later tokens")

    def _reads_parts_alike(self) -> bool:
        """Whether its decoder gives the same states for a text in two parts, and in a batch."""
        ids = self._probe
        try:
            whole, _ = self.part(ids, Needs(), None, keep_past=False)
            early, past = self.part(ids[:, :2], Needs(), None, keep_past=True)
            late, _ = self.part(ids[:, 2:].repeat(2, 1), Needs(), caches.repeated(past, 2), keep_past=False)
            # Mamba takes up its state for one token, but not for several. Rounding can hide that, NaN cannot.
            for twin in caches.spoiled(past):
                if not self.part(ids[:, 2:], Needs(), twin, keep_past=False)[0].normed.isnan().any():
                    return False
        except Exception:
            _log.debug("%s has no cache that we can use, so it reads whole samples", self.name, exc_info=True)
            return False
        # Rounding grows through the layers.
        tolerance = max(2e-3, 32 * torch.finfo(self.anatomy.dtype).eps)
        return agree(torch.cat([early.normed[0], late.normed[1]]), whole.normed[0], tolerance) and (
            adapters.needs_wrapper(self.model)
            or agree(whole.normed, self.whole(ids, Needs()).normed, tolerance)
        )

    def _looks_ahead(self) -> bool:
        other = torch.cat([self._probe[:, :2], (self._probe[:, 2:] + 1) % self._input_size], dim=1)
        one, two = (self.whole(ids, Needs()).normed[0, :2] for ids in (self._probe, other))
        return not agree(one, two, max(1e-4, 8 * torch.finfo(self.anatomy.dtype).eps))

    @property
    def context_length(self) -> int | None:
        """The most tokens that a sample may have, if there is a limit."""
        length = context.context_length(self._config)
        return length and length - adapters.virtual_tokens(self.model)

    @property
    def blocks(self) -> Any:
        """The list of the model's blocks."""
        return self.anatomy.blocks

    @property
    def interventions(self) -> tuple[Intervention, ...]:
        """What it does to its states."""
        return tuple(effect.intervention for effect in self.effects)

    @property
    def plain(self) -> Self:
        """The same model without interventions."""
        plain: Self = self._plain or self
        return plain

    def with_effects(self, effects: tuple[Effect, ...]) -> Self:
        """The same model with these interventions alone, which have been fitted to it."""
        twin = copy.copy(self)
        twin.effects, twin._plain = effects, self.plain
        return twin

    @contextmanager
    def intervening(self, acting: torch.Tensor | Ints | None) -> Iterator[None]:
        """Apply the interventions in this thread's passes, where [row or 1, position, intervention] says."""
        with ExitStack() as stack:
            for number, effect in enumerate(self.effects):
                if acting is None or acting.shape[-1] != len(self.effects):
                    raise ValueError("this cannot apply interventions, so give it the model without them")
                if (own := torch.as_tensor(acting[..., number])).any():
                    change = partial(effect.changed, own, adapters.virtual_tokens(self.model))
                    stack.enter_context(self.anatomy.changing(site_of(effect.intervention), change))
            yield

    def hooks(self) -> tuple[str, ...]:
        """The modules in which the user's code runs at present."""
        return hooked_places(self.model)

    def longest_in_parts(self) -> float:
        """The longest sample that may be batched, chunked or shared. A longer one is read whole and alone."""
        adapters.check_wrapped(self.model)
        if adapters.needs_wrapper(self.model) or not self._can_read_parts or self.hooks():
            return 0
        limits = (
            context.switching_length(self._config),
            context.unmasked_window(self._config, self.anatomy.decoder),
        )
        return min(filter(None, limits), default=float("inf"))

    @contextmanager
    def inferring(self) -> Iterator[None]:
        """No dropout and no gradients, with the model left in the mode that it was in."""
        training = [module for module in self.model.modules() if module.training]
        try:
            for module in training:
                module.training = False
            with torch.no_grad(), explaining_memory(self.name):
                yield
        finally:
            for module in training:
                module.training = True

    @contextmanager
    def _probing(self) -> Iterator[None]:
        with self.inferring(), unhooked(self.model):
            yield

    @contextmanager
    def attending(self) -> Iterator[None]:
        """Switch to plain attention for a while, since the fused kinds never form their weights."""
        usual = self.model.config._attn_implementation
        self.model.set_attn_implementation("eager")
        try:
            yield
        finally:
            self.model.set_attn_implementation(usual)

    def part(
        self,
        ids: torch.Tensor,
        needs: Needs,
        past: Any,
        *,
        keep_past: bool,
        acting: torch.Tensor | None = None,
    ) -> tuple[Activations, Any]:
        """A pass of the decoder alone over ids as [row, position], and the cache for what follows."""
        with (
            self.intervening(acting),
            self.anatomy.keeping(needs.outputs) as outputs,
            self.anatomy.tapping(needs.taps, len(ids)) as taps,
        ):
            output = self.anatomy.decoder(
                input_ids=self._placed(ids),
                use_cache=keep_past or past is not None,
                output_attentions=bool(needs.attention),
                **{self._cache_name: past},
            )
        activations = Activations(output.last_hidden_state, outputs, self._attention(output, needs), taps)
        return activations, output.get(self._cache_name)

    def whole(self, ids: torch.Tensor, needs: Needs, acting: torch.Tensor | None = None) -> Activations:
        """A plain call of the model, as its user would make it."""
        options = {"output_attentions": True} if needs.attention else {}
        with (
            self.intervening(acting),
            self.anatomy.keeping([*needs.outputs, FINAL]) as outputs,
            self.anatomy.tapping(needs.taps, 1) as taps,
        ):
            output = self.model(input_ids=self._placed(ids), use_cache=False, **options)
        normed = outputs.pop(FINAL)
        activations = Activations(normed, outputs, self._attention(output, needs), taps, output.logits)
        # A learned prompt comes first, and its positions are none of the sample's.
        return activations.mapped(lambda values: values[:, -ids.shape[1] :])

    def _placed(self, ids: torch.Tensor) -> torch.Tensor:
        # An offloaded weight is on no device, and accelerate moves the ids to where it will be.
        weight = self.model.get_input_embeddings().weight
        return ids if weight.is_meta else ids.to(weight.device)

    def _attention(self, output: Any, needs: Needs) -> dict[int, torch.Tensor]:
        return {
            layer: output.attentions[list(self.attention_heads).index(layer)].transpose(1, 2)
            for layer in needs.attention
        }

    @cached_property
    def attention_heads(self) -> dict[int, int]:
        """The number of heads in each layer that has attention weights. Hybrid models have few such."""
        with self._probing(), self.attending():
            found = self.model(input_ids=self._placed(self._probe), output_attentions=True).get("attentions")
        shapes = [tuple(getattr(weights, "shape", ())) for weights in found or ()]
        layers = list(range(self.layer_count))
        if len(shapes) < self.layer_count:
            kinds = enumerate(getattr(self._config, "layer_types", None) or ())
            layers = [layer for layer, kind in kinds if kind in ("full_attention", "sliding_attention")]
        length = self._probe.shape[1]
        lengths = {length, length + adapters.virtual_tokens(self.model)}
        if len(shapes) != len(layers) or any(len(own) != 4 or set(own[2:]) - lengths for own in shapes):
            return {}
        return {layer: shape[1] for layer, shape in zip(layers, shapes, strict=True)}

    def probe_state(self) -> torch.Tensor:
        """The final state for a fixed text, without hooks or interventions. The settings show in it."""
        if self.effects:
            return self.plain.probe_state()
        with self._probing():
            if self._can_read_parts and not adapters.needs_wrapper(self.model):
                return self.part(self._probe, Needs(), None, keep_past=False)[0].normed[0, -1].float().cpu()
            return self.whole(self._probe, Needs()).normed[0, -1].float().cpu()

    def maker(self, kind: str = "") -> Maker:
        """The model as it is at present, for the record of an extra of this kind."""
        probe = self.probe_state()[:_RECORDED_PROBE_VALUES].nan_to_num().tolist()
        return Maker(
            self.name,
            kind,
            precision=str(self.model.dtype).removeprefix("torch."),
            adapters=tuple(adapters.active_adapters(self.model)),
            hooks=self.hooks(),
            interventions=tuple(map(repr, self.interventions)),
            at=named_places(self.interventions),
            weights=checksum(self.model),
            probe=tuple(float(f"{value:.5g}") for value in probe),
        )
