logprobs:
  description: The model's log-probability of each token.
  implementation: inif.analysis.ops.native.Logprobs
  aliases: [logprob]
  required_capabilities: [logits]
  output_schema:
    logprob:
      datasets_dtype: float32
      axes: [token]
      description: The log-probability of this token. The first of a sample has NaN.

logit_lens:
  description: What each layer predicts for the next token.
  implementation: inif.analysis.ops.native.LogitLens
  aliases: [lens]
  required_capabilities: [logits, hidden_states]
  output_schema:
    lens_top_ids:
      datasets_dtype: int32
      axes: [token, layer, rank]
      predicts_next: true
      description: The likeliest next tokens.
    lens_top_logprobs:
      datasets_dtype: float32
      axes: [token, layer, rank]
      predicts_next: true
      description: The log-probabilities of the likeliest next tokens.
    lens_other_probs:
      datasets_dtype: uint8
      axes: [byte]
      description: The probabilities of each token's top ids at the layers whose top they miss, three bytes each.
    lens_other_counts:
      datasets_dtype: int32
      axes: [token]
      description: How many of those probabilities each token has.
    lens_entropy:
      datasets_dtype: float32
      axes: [token, layer]
      predicts_next: true
      description: The entropy of the prediction, in nats.
    lens_kl:
      datasets_dtype: float32
      axes: [token, layer]
      predicts_next: true
      description: KL(final || layer), in nats.
    lens_target_rank:
      datasets_dtype: int32
      axes: [token, layer]
      predicts_next: true
      description: The rank of the actual next token, from 1. The last of a sample has 0.
    lens_target_logprob:
      datasets_dtype: float32
      axes: [token, layer]
      predicts_next: true
      description: The log-probability of the actual next token. The last of a sample has NaN.
    lens_label_ids:
      datasets_dtype: int32
      axes: [label]
      description: The distinct top ids and tracked ids of this row, in ascending order.
    lens_labels:
      datasets_dtype: string
      axes: [label]
      description: The string of each of those ids.

hidden_states:
  description: The output of each block, also called the residual stream.
  implementation: inif.analysis.ops.native.HiddenStates
  aliases: [residual_stream]
  required_capabilities: [hidden_states]
  output_schema:
    hidden_states:
      datasets_dtype: float32
      axes: [token, layer, width]
      description: The output of each block, before any final norm.

embeddings:
  description: What the first block is given.
  implementation: inif.analysis.ops.block_parts.Embeddings
  required_capabilities: [hidden_states]
  output_schema:
    embeddings:
      datasets_dtype: float32
      axes: [token, width]
      description: The token's embedding, with any scaling and learned position.

attention_outputs:
  description: What each block's attention adds to the residual stream.
  implementation: inif.analysis.ops.block_parts.AttentionOutputs
  required_capabilities: [hidden_states]
  output_schema:
    attention_outputs:
      datasets_dtype: float32
      axes: [token, layer, width]
      description: The attention's output, after any norm that follows it.

mlp_outputs:
  description: What each block's MLP adds to the residual stream.
  implementation: inif.analysis.ops.block_parts.MlpOutputs
  required_capabilities: [hidden_states]
  output_schema:
    mlp_outputs:
      datasets_dtype: float32
      axes: [token, layer, width]
      description: The MLP's output, after any norm that follows it.

attention:
  description: How much each token attends to each one up to it.
  implementation: inif.analysis.ops.native.Attention
  aliases: [attention_weights]
  required_capabilities: [attention]
  output_schema:
    attention:
      datasets_dtype: float32
      axes: [layer, head, token, source]
      description: The weight that a token gives to each source.

sae_latents:
  description: The latents of sparse autoencoders, from their encoder weights.
  implementation: inif.analysis.ops.sae.SaeLatents
  aliases: [sae]
  required_capabilities: [hidden_states]
  output_schema:
    sae_latents:
      datasets_dtype: float32
      axes: [token]
      per_latent: true
      sparse: true
      description: The activations of each latent that fires in this row.
    sae_active_count:
      datasets_dtype: int32
      axes: [token]
      per_latent_model_hook: true
      description: How many latents fire on this token.

composite_operations:
  predictions:
    description: Log-probabilities and the logit lens.
    composition: logprobs.logit_lens
