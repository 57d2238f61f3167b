"""Codebooks, encoders, decoders and their plans."""
