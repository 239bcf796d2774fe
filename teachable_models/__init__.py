"""Pretrained models behind a small interface. No other package imports their runtimes.

Nothing here loads a runtime until a model is used, so all of it can be imported without the extra `models`.
"""
