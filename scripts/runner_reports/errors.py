"""Failures that end a command with a message, and with the exit code that the binary has for the same cause."""


class CommandError(Exception):
    exit_code = 3


class UsageError(CommandError):
    exit_code = 2
