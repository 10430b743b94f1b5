"""The worker process, which runs this package under another interpreter, and its protocol.

This module must import nothing: the parent process imports the protocol without PyMC.
"""
