"""The version of beatforge, which every ZIP and every report states."""

__version__ = "0.3.0"
