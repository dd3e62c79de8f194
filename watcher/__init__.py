"""An agent that runs beside DeepSeek Harness."""

__version__ = "0.1.0"
