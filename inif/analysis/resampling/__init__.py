"""New samples that leave an old one at some token, and what they say about its sentences."""
