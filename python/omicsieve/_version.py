from omicsieve._native import version

__version__ = version()
