"""Failures that end a command with a message. Their exit codes are the binary's for the same causes."""


class CommandError(Exception):
    exit_code = 3


class UsageError(CommandError):
    exit_code = 2
