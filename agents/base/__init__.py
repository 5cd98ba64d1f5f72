"""The base classes that families of algorithms extend."""
