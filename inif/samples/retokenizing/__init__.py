"""The same samples in the tokens of another tokenizer, with all that can follow them."""
